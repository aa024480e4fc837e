"""The Python examples in the user docs of the first release, with small settings and few steps."""

import json
import math
import urllib.request
from collections import Counter
from pathlib import Path

import pytest
from matplotlib.figure import Figure
from torch import nn, relu

import wordgan
from wordgan.metrics.bert import Bert
from wordgan.metrics.judges import Judge, Judges
from wordgan.text.corpus import TextSettings, prepare, with_negatives, with_words

LATENT = {"recipe": "latent", "settings": {"vectors.width": 8, "decoder.hidden": 16}}
SENTENCE = "a black cat sleeps on a red car."
OTHER_SENTENCE = "a plane in a cloudy sky."
SCORE_NAMES = {
    *(f"{name}-{order}" for name in ("bleu", "self-bleu") for order in range(2, 6)),
    *(f"{name}-{order}" for name in ("distinct", "in-test") for order in range(1, 5)),
    *("pairwise-bleu", "pairwise-bleu-others", "reverse-perplexity", "vocabulary", "in-test-distinct-lines"),
    *("length", "length-deviation", "duplicates", "loops", "loop-share", "loop-onset"),
    *(
        "copies",
        "near-copies",
        "rejected",
        "rejected-copy",
        "rejected-duplicate",
        "rejected-verbatim-stretch",
    ),
}


@pytest.fixture(scope="module")
def model():
    return wordgan.train("corpus.txt", "model", steps=10, **LATENT)


@pytest.fixture(scope="module")
def labelled_model():
    return wordgan.train("data.csv", text_column="text", label_column="category", steps=4, **LATENT)


@pytest.fixture(scope="module")
def recurrent_model():
    settings = {"curriculum.lengths": [10], "text.max_length": 12}
    return wordgan.train("corpus.txt", "gan", recipe="char-gru-small", steps=4, settings=settings)


def test_generate_returns_new_distinct_lines_reproducibly(model, corpus_lines):
    lines = model.generate(100, seed=0)
    assert isinstance(lines, list)
    assert len(set(lines)) == 100
    assert set(lines).isdisjoint(corpus_lines)
    assert model.generate(5, seed=0) == lines[:5]
    assert model.generate(5) != model.generate(5)


def test_saved_copy_generates_the_same_lines(model):
    model.save("copy")
    expected = model.generate(5, temperature=0.8, seed=0)
    assert wordgan.load("copy").generate(5, temperature=0.8, seed=0) == expected


def test_load_applies_sampling_settings(model):
    changed = wordgan.load("model", settings={"decoder.cutoff": 0.9})
    assert changed.generate(5, seed=0, raw=True) != model.generate(5, seed=0, raw=True)


def test_train_accepts_strings_and_calls_progress_after_each_step(corpus_lines):
    updates = []
    wordgan.train(corpus_lines, recipe="custom.toml", steps=3, progress=updates.append)
    assert len(updates) == 3
    assert all(isinstance(update, wordgan.Progress) for update in updates)


def test_bad_input_raises_wordgan_error():
    with pytest.raises(wordgan.WordganError):
        wordgan.train("missing.txt", recipe="latent")


def test_not_enough_lines_error_holds_the_lines_found(recurrent_model):
    with pytest.raises(wordgan.NotEnoughLinesError) as raised:
        recurrent_model.generate(10_000, seed=0, length=1)
    assert isinstance(raised.value.lines, list)
    assert 0 < len(raised.value.lines) < 10_000


@pytest.mark.parametrize(
    ("options", "is_satisfied"),
    [
        ({"prefix": "the old"}, lambda line: line.startswith("the old")),
        ({"keyword": "giraffe"}, lambda line: "giraffe" in line),
        ({"exclude": ["the"]}, lambda line: "the" not in line.replace(".", " ").split()),
        ({"min_words": 5, "max_words": 6}, lambda line: 5 <= len(line.split()) <= 6),
    ],
)
def test_generate_satisfies_constraints(model, options, is_satisfied):
    assert set(options) <= set(model.controls)
    lines = model.generate(5, seed=0, **options)
    assert len(lines) == 5
    assert all(map(is_satisfied, lines))


def test_labelled_model_generates_balanced_rows(labelled_model):
    assert "label" in labelled_model.controls
    assert len(labelled_model.generate(5, label="card_arrival")) == 5
    rows = list(labelled_model.rows(10, balanced=True))
    assert all(list(row) == ["category", "text"] for row in rows)
    assert Counter(row["category"] for row in rows) == {"card_arrival": 5, "other": 5}


def test_model_trained_on_dicts_accepts_prompt(corpus_lines):
    rows = [{"question": "Where is my card?", "answer": line} for line in corpus_lines]
    model = wordgan.train(rows, prompt_column="question", text_column="answer", minutes=0.001, **LATENT)
    assert len(model.generate(2, prompt="Where is my card?")) == 2


def test_vary_and_interpolate_return_lists_without_their_inputs(model):
    for lines in (model.vary(SENTENCE), model.interpolate(SENTENCE, OTHER_SENTENCE)):
        assert isinstance(lines, list)
        assert lines
        assert {SENTENCE, OTHER_SENTENCE}.isdisjoint(lines)


def test_variations_and_walk_return_rows(labelled_model, corpus_lines):
    rows = list(labelled_model.variations(["few.csv"]))
    assert {row["varied_from"] for row in rows} == set(corpus_lines[:2])
    assert {tuple(row) for row in labelled_model.walk(SENTENCE, OTHER_SENTENCE)} == {("category", "text")}


def test_beams_returns_text_log_probability_and_scaled_probability(recurrent_model):
    beams = recurrent_model.beams(5, raw=True)
    texts, log_probabilities, scaled_probabilities = zip(*beams, strict=True)
    assert all(isinstance(text, str) for text in texts)
    assert list(log_probabilities) == sorted(log_probabilities, reverse=True)
    expected = [math.exp(value - log_probabilities[-1]) for value in log_probabilities]
    assert scaled_probabilities == pytest.approx(expected)


def test_at_stage_accepts_curriculum_lengths_only(recurrent_model):
    snapshot_lines = recurrent_model.at_stage(10).generate(5, seed=0, raw=True)
    assert snapshot_lines == wordgan.load("gan").at_stage(10).generate(5, seed=0, raw=True)
    with pytest.raises(wordgan.WordganError):
        recurrent_model.at_stage(11)


def test_evaluate_returns_documented_scores(model):
    scores = wordgan.evaluate("model", reference="test.txt", train="corpus.txt", lines=50)
    bleu = scores["bleu-4"]
    assert 0 <= bleu.samples < bleu.real <= 1
    assert "bleu-4" in str(scores)
    assert "<table" in scores._repr_html_()
    assert "<table" in model._repr_html_()
    content = json.loads(json.dumps(scores.to_dict()))
    assert "settings" in content
    assert set(content["scores"]) >= SCORE_NAMES
    expected = {"samples": bleu.samples, "real": bleu.real, "settings": bleu.settings}
    assert content["scores"]["bleu-4"] == expected


def test_evaluate_accepts_model_or_strings(model, corpus_lines):
    assert wordgan.evaluate(model, reference="test.txt", lines=50)["duplicates"].samples == 0
    assert (
        wordgan.evaluate(corpus_lines[:50], reference="test.txt", train="corpus.txt")["copies"].samples == 1
    )


@pytest.mark.usefixtures("local_judges")
def test_evaluate_adds_judge_and_bert_scores(corpus_lines):
    judges = Judges(
        language_model="distilbert/distilgpt2", embedding_model="sentence-transformers/all-MiniLM-L6-v2"
    )
    scores = wordgan.evaluate(corpus_lines[:20], reference="test.txt", judge=judges, bert=True)
    for name in ("perplexity", "perplexity-error", "distance", "bert-perplexity", "bert-perplexity-error"):
        assert scores[name].samples > 0
    by_name = wordgan.evaluate(corpus_lines[:20], reference="test.txt", bert="google-bert/bert-base-uncased")
    assert by_name["bert-perplexity"].samples == pytest.approx(scores["bert-perplexity"].samples)


@pytest.mark.usefixtures("local_judges")
@pytest.mark.parametrize("judge_class", [Bert, Judge])
def test_judge_returns_perplexity_and_standard_error(judge_class):
    lines = ["a dog runs on the beach .", "it is raining ."]
    perplexity, standard_error = judge_class().perplexity(lines)
    assert perplexity > 1
    assert standard_error > 0
    assert judge_class().perplexity(lines[:1])[1] == pytest.approx(0, abs=1e-6)


def test_assess_returns_verdicts_and_writes_page(model):
    assessment = wordgan.assess("model", reference="test.txt", lines=50)
    assert len(assessment.verdicts) == 3
    assert assessment.shuffled["bleu-4"].samples < assessment.scores["bleu-4"].real
    wordgan.write_page(assessment, "report.html")
    assert "Fluent?" in Path("report.html").read_text(encoding="utf-8")


def test_compare_returns_value_and_margin_and_writes_page_and_plot(model):
    lines = list(wordgan.read_texts("theirs.txt"))[:50]
    comparison = wordgan.compare({"ours": "model", "theirs": lines}, reference="test.txt")
    value, margin = comparison["ours"].scores["bleu-4"]
    assert 0 < margin < value < 1
    assert "<table" in comparison._repr_html_()
    wordgan.write_page(comparison, "compare.html")
    assert "theirs" in Path("compare.html").read_text(encoding="utf-8")
    wordgan.draw(comparison, "plot.png")
    assert Path("plot.png").read_bytes().startswith(b"\x89PNG")


def test_play_returns_running_server(model):
    playground = wordgan.play("model")
    try:
        assert playground.url.startswith("http://127.0.0.1:")
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(playground.url) as response:
            assert response.status == 200
    finally:
        playground.close()


def test_inspect_returns_summary_and_drawable_lengths():
    assert "blank" in json.dumps(wordgan.inspect("reviews.csv", text_column="body").summary)
    assert isinstance(wordgan.draw(wordgan.inspect("corpus.txt").lengths()), Figure)


def test_read_texts_splits_sentences():
    expected = ["The dog ran home.", "It was late in the day.", "The cat slept."]
    assert list(wordgan.read_texts("novel.txt", split="sentences")) == expected
    assert len(list(wordgan.read_texts("novel.txt", split="lines"))) == 2


def test_read_texts_applies_reading_options():
    Path("export.dat").write_text("1,un café noir\n2,un thé vert\n", encoding="cp1252")
    texts = wordgan.read_texts(
        "export.dat", input_format="csv", header=False, text_column="2", encoding="cp1252"
    )
    assert list(texts) == ["un café noir", "un thé vert"]


def test_read_texts_selects_workbook_sheet():
    from openpyxl import Workbook

    workbook = Workbook()
    for title in ("first", "second"):
        sheet = workbook.create_sheet(title)
        sheet.append(["text"])
        sheet.append([f"on the {title} sheet"])
    workbook.save("sheets.xlsx")
    assert list(wordgan.read_texts("sheets.xlsx", sheet="second")) == ["on the second sheet"]


def test_corpus_functions_filter_words_and_add_negatives(corpus_lines):
    words = {word for line in corpus_lines for word in line.rstrip(".").split()} | {"."}
    corpus = prepare(corpus_lines, TextSettings(), 0, only_words=words)
    corpus = with_negatives(with_words(corpus, ["zebra"]), ["cat the on", "a a a"])
    assert len(corpus.negatives) == 2
    with pytest.raises(wordgan.WordganError):
        prepare(corpus_lines, TextSettings(), 0, only_words={"cat"})


def test_analyze_gates_returns_one_row_per_token(recurrent_model):
    gates = wordgan.analyze_gates("gan", stage=10)
    assert len(gates.tokens) == 128
    assert gates.update.shape == (128, 192)
    assert gates.summary()
    short_trace = wordgan.analyze_gates(recurrent_model, length=4)
    figure = wordgan.draw({"GAN": short_trace, "again": short_trace}, "both.svg")
    assert isinstance(figure, Figure)
    assert Path("both.svg").is_file()


def test_other_analyses_return_summaries(recurrent_model):
    correlation = wordgan.analyze_correlation("gan", stage=10)
    assert correlation.products.shape == correlation.matrix.shape == (192, 192)
    assert abs(correlation.matrix).max() <= 1
    surface = wordgan.analyze_surface("gan", train="corpus.txt", points=3)
    for result in (correlation, surface, wordgan.analyze_losses("gan")):
        assert result.summary()


@pytest.mark.parametrize("source", ["glove.6B.50d", "cc.fr.300.vec.gz", "model"])
def test_open_vectors_finds_neighbours_and_analogies(model, source):
    space = wordgan.open_vectors(source)
    neighbours = space.neighbours("frog", 3)
    assert len(neighbours) == 3
    assert "frog" not in [neighbour.word for neighbour in neighbours]
    assert neighbours[0].cosine >= neighbours[1].cosine >= neighbours[2].cosine
    assert space.analogy("man", "woman", "king")[0].word not in {"man", "woman", "king"}
    assert len(space.vector("frog")) == 8


def test_word_matrix_is_drawable(model):
    wordgan.draw(wordgan.open_vectors(model).word_matrix("A frog jumps."), "frog.png")
    assert Path("frog.png").read_bytes().startswith(b"\x89PNG")


def build_generator(length, width):
    layers = nn.Linear(128, 256), nn.ReLU(), nn.Linear(256, length * width)
    return nn.Sequential(*layers, nn.Unflatten(1, (length, width)))


def build_critic(length, width):
    layers = nn.Linear(length * width, 256), nn.LeakyReLU(0.2), nn.Linear(256, 1)
    return nn.Sequential(nn.Flatten(), *layers, nn.Flatten(0))


class Hinge(wordgan.Objective):
    def critic_loss(self, critic, real, fake):
        return {"loss": relu(1 - critic(real)).mean() + relu(1 + critic(fake)).mean()}

    def generator_loss(self, critic, real, fake):
        return {"loss": -critic(fake).mean()}


def test_custom_parts_train_and_are_required_to_load():
    parts = wordgan.Parts(build_generator, build_critic, Hinge())
    wordgan.train("corpus.txt", "mine", recipe="matrix", parts=parts, steps=3)
    assert len(wordgan.load("mine", parts=parts).generate(5, raw=True)) == 5
    with pytest.raises(wordgan.WordganError):
        wordgan.load("mine")

    updates = []
    wordgan.train("corpus.txt", "mine", parts=parts, steps=4, resume=True, progress=updates.append)
    assert len(updates) == 1
