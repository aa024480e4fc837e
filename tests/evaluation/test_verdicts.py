import random
from dataclasses import asdict

import numpy as np
import pytest
import torch
import transformers
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, trainers

import wordgan
from wordgan.cli.app import run
from wordgan.evaluation.final_metrics import FinalMetrics, compute_final_metrics
from wordgan.evaluation.verdicts import rate_context_gains, rate_diversity, rate_fluency, rate_novelty
from wordgan.metrics.judges import Judge, Judges
from wordgan.metrics.results import Score
from wordgan.networks.pooling import iterate_batches
from wordgan.text.corpus import TextSettings, prepare
from wordgan.text.grammar import sentences

TRAIN = sentences(2000, seed=1)
REAL = sentences(300, seed=2)
SCORES = {
    "vocabulary": Score(900, 1000),
    "distinct-3": Score(0.5, 0.55),
    "near-copies": Score(0.4, 0.4),
    "rejected-duplicate": Score(0.01),
    "rejected-copy": Score(0.02),
    "rejected-verbatim-stretch": Score(0.02),
}


def shuffle_words(texts):
    rng = random.Random(0)
    return [" ".join(rng.sample(words, len(words))) for words in map(str.split, texts)]


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    """Return a tiny GPT-2 that is trained on the grammar, in place of a pretrained one."""
    directory = tmp_path_factory.mktemp("language-model")
    backend = Tokenizer(models.WordLevel(unk_token="<unk>"))
    backend.normalizer = normalizers.Lowercase()
    backend.pre_tokenizer = pre_tokenizers.Whitespace()
    backend.train_from_iterator(TRAIN, trainers.WordLevelTrainer(special_tokens=["<s>", "<unk>"]))
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, bos_token="<s>", unk_token="<unk>"
    )
    torch.manual_seed(0)
    config = transformers.GPT2Config(
        vocab_size=len(tokenizer), n_embd=32, n_layer=1, n_head=2, bos_token_id=0, eos_token_id=0
    )
    model = transformers.GPT2LMHeadModel(config)
    optimizer = torch.optim.Adam(model.parameters(), 1e-2)
    batches = list(iterate_batches([[0, *ids] for ids in tokenizer(TRAIN)["input_ids"]]))
    for _, input_ids, mask in random.Random(0).choices(batches, k=250):
        optimizer.zero_grad()
        model(input_ids, labels=input_ids.masked_fill(mask == 0, -100)).loss.backward()
        optimizer.step()
    model.save_pretrained(directory)
    tokenizer.save_pretrained(directory)
    return Judge(str(directory))


@pytest.fixture(scope="module")
def undertrained_directory(tmp_path_factory, make_tiny_config):
    directory = tmp_path_factory.mktemp("undertrained") / "model"
    wordgan.train(TRAIN, directory, steps=60, **make_tiny_config())
    return directory


@pytest.fixture(scope="module")
def corpus():
    return prepare(TRAIN, TextSettings(), 0)


def test_real_text_is_fluent_and_shuffled_text_is_not(judge):
    assert rate_fluency(REAL, None, judge).answer == "Yes"
    assert rate_fluency(shuffle_words(REAL), None, judge).answer == "No"


def test_small_vocabulary_does_not_raise_fluency_as_it_lowers_perplexity(judge):
    rng = random.Random(0)
    common_words = ["the", "a", "in", "and", "near"]
    small = [" ".join(rng.choices(common_words, k=6)) for _ in range(300)]
    large = shuffle_words(REAL)
    assert judge.perplexity(small)[0] < judge.perplexity(large)[0]
    assert rate_fluency(small, None, judge).ratio < 0


@pytest.mark.parametrize("use_judge", [False, True])
def test_undertrained_model_is_not_fluent_whichever_files_are_given(undertrained_directory, judge, use_judge):
    judges = Judges(judge.name, judge.name) if use_judge else False
    verdicts = {
        wordgan.assess(undertrained_directory, judge=judges, lines=30, **files).verdicts[0]
        for files in ({}, {"reference": REAL}, {"train": TRAIN})
    }
    assert [verdict.answer for verdict in verdicts] == ["No"]


def test_report_command_with_judge_shows_verdict_and_scores(trained_model_directory, judge, tmp_path, capsys):
    (tmp_path / "test.txt").write_text("\n".join(REAL))
    arguments = [
        "report",
        str(trained_model_directory),
        "--reference",
        str(tmp_path / "test.txt"),
        "-n",
        "50",
    ]
    arguments += ["--judge", "--language-model", judge.name, "--embedding-model", judge.name]
    assert run([*arguments, "--out", str(tmp_path / "report.html")]) == 0
    verdict = rate_fluency(wordgan.load(trained_model_directory).generate(300, seed=0), None, judge)
    assert verdict.ratio is not None
    assert capsys.readouterr().out.splitlines()[0] == str(verdict)
    page = (tmp_path / "report.html").read_text()
    assert verdict.reason in page
    assert "<th>perplexity</th>" in page
    assert "<th>distance</th>" in page


@pytest.mark.parametrize(
    ("texts", "reason"),
    [
        (REAL[:50], "takes 100 new lines"),
        ([f"name{index}" for index in range(300)], "spaces between their words"),
        ([f"a-b-c d-e-f g-h-{index}" for index in range(300)], "does not model this language"),
    ],
)
def test_fluency_is_not_measured_outside_range_of_judge(judge, texts, reason):
    verdict = rate_fluency(texts, None, judge)
    assert verdict.answer == "Not measured"
    assert reason in verdict.reason


@pytest.mark.parametrize(
    ("gains", "expected"),
    [([2.0], "Yes"), ([1.3], "Partly"), ([0.5], "No"), ([-2.0, 3.0, 3.0, 3.0, 3.0], "Partly")],
)
def test_yes_needs_high_mean_gain_and_few_negative_gains(gains, expected):
    assert rate_context_gains(np.array(gains)).answer == expected


def test_looping_lines_are_not_fluent(judge):
    assert "loop" in rate_fluency([f"{text} {text}" for text in REAL], None, judge).reason


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (REAL, "Not measured"),
        (shuffle_words(REAL), "No"),
        # Words that the corpus lacks are no evidence against a model.
        ([text.replace(" ", f" new{index} ", 1) for index, text in enumerate(REAL)], "Not measured"),
    ],
)
def test_corpus_statistics_can_only_refute_fluency(corpus, texts, expected):
    metrics = FinalMetrics.from_dict(asdict(compute_final_metrics(texts, corpus)))
    assert rate_fluency(texts, metrics.violation_rate, None).answer == expected


def test_final_metrics_keep_words_outside_vocabulary():
    corpus = prepare(TRAIN[:500], TextSettings(max_vocabulary=10), 0)
    metrics = compute_final_metrics(TRAIN[500:1000], corpus)
    length = metrics.scores["length"]
    assert length.real == pytest.approx(length.samples, rel=0.1)
    assert metrics.scores["bleu-2"].real == pytest.approx(metrics.scores["bleu-2"].samples, rel=0.1)


def test_format_1_scores_open(get_saved_model_path):
    assessment = wordgan.assess(get_saved_model_path("scored"), lines=20)
    assert assessment.scores["bleu-2"].settings["references"] == 25


@pytest.mark.parametrize(
    ("changes", "diversity", "novelty"),
    [
        ({}, "Yes", "Yes"),
        ({"distinct-3": Score(0.35, 0.55)}, "Partly", "Yes"),
        ({"vocabulary": Score(500, 1000)}, "Partly", "Yes"),
        ({"distinct-3": Score(0.35), "vocabulary": Score(300, 1000)}, "No", "Yes"),
        ({"distinct-3": Score(0.35), "vocabulary": Score(300)}, "Not measured", "Yes"),
        # The filters hide mode collapse and copying from the other scores.
        ({"rejected-duplicate": Score(0.8)}, "No", "Yes"),
        ({"rejected-copy": Score(0.7)}, "Yes", "No"),
        ({"near-copies": Score(0.4, 0.1)}, "Yes", "Partly"),
    ],
)
def test_diversity_and_novelty_follow_thresholds(changes, diversity, novelty):
    assert rate_diversity(SCORES | changes, "words").answer == diversity
    assert rate_novelty(SCORES | changes).answer == novelty
