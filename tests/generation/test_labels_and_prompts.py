import csv
import io
import json
import random
from collections import Counter
from statistics import mean

import pyarrow
import pytest

import wordgan
from wordgan import NotEnoughLinesError, WordganError
from wordgan.cli.app import run
from wordgan.generation.config import GenerationConfig
from wordgan.generation.sampler import Condition

LABEL_WORDS = {
    "fruit": ["apple", "pear", "plum", "fig", "lime", "date"],
    "-1": ["saw", "axe", "drill", "file", "rake", "hoe"],
    "=pets": ["cat", "dog", "fish", "bird", "mouse", "hare"],
}
LABEL_COUNTS = {"fruit": 200, "-1": 100, "=pets": 100}
LABEL_TOPICS = {"fruit": "orchard", "-1": "shed", "=pets": "kennel"}


@pytest.fixture(scope="module")
def corpus_rows():
    rng = random.Random(0)
    return [
        {"Kind": label, "Line": " ".join(rng.choices(LABEL_WORDS[label], k=4))}
        for label, count in LABEL_COUNTS.items()
        for _ in range(count)
    ]


@pytest.fixture(scope="module")
def model_directory(corpus_rows, make_tiny_config, tmp_path_factory):
    directory = tmp_path_factory.mktemp("labelled") / "model"
    wordgan.train(corpus_rows, directory, steps=250, label_column="kind", **make_tiny_config())
    return directory


@pytest.fixture(scope="module")
def model(model_directory):
    return wordgan.load(model_directory)


@pytest.fixture(scope="module")
def prompt_models(corpus_rows, make_tiny_config):
    pairs = [{"q": f"what is in the {LABEL_TOPICS[row['Kind']]}?", "a": row["Line"]} for row in corpus_rows]
    return {
        name: wordgan.train(pairs, steps=250, text_column="a", prompt_column="q", **make_tiny_config(name))
        for name in ("latent", "likelihood")
    }


def compute_label_accuracy(rows):
    """Return the fraction of words that belong to their row's label. Random words would give 1/3."""
    return mean(word in LABEL_WORDS[row["Kind"]] for row in rows for word in row["Line"].split())


def read_json_lines(capsys):
    return list(map(json.loads, capsys.readouterr().out.splitlines()))


@pytest.mark.parametrize(
    ("name", "settings"), [("likelihood", {}), ("matrix", {"gan.learning_rate": 0.004, "gan.batch": 32})]
)
def test_lines_use_the_words_of_their_label(corpus_rows, make_tiny_config, name, settings):
    model = wordgan.train(corpus_rows, steps=250, label_column="Kind", **make_tiny_config(name, **settings))
    assert compute_label_accuracy(model.rows(90, seed=0, balanced=True)) > 0.7


def test_labels_have_the_corpus_proportions_by_default(model):
    rows = list(model.rows(200, seed=0))
    assert compute_label_accuracy(rows) > 0.9
    assert len({row["Line"] for row in rows}) == 200
    assert Counter(row["Kind"] for row in rows) == pytest.approx({"fruit": 100, "-1": 50, "=pets": 50}, abs=1)


@pytest.mark.parametrize(
    ("options", "expected_counts"),
    [
        ({"balanced": True}, dict.fromkeys(LABEL_COUNTS, 20)),
        ({"label": -1}, {"-1": 60}),
        ({"label": ["fruit", -1]}, {"fruit": 40, "-1": 20}),
        ({"label": ["fruit", -1], "balanced": True}, {"fruit": 30, "-1": 30}),
    ],
)
def test_labels_follow_the_request(model, options, expected_counts):
    assert Counter(row["Kind"] for row in model.rows(60, seed=0, **options)) == expected_counts


@pytest.mark.parametrize("options", [{}, {"min_words": 4}, {"exclude": "cat"}])
def test_one_batch_serves_mixed_labels(model, options):
    conditions = [Condition(index % 3) for index in range(90)]
    batch = model.method.build_sampler(GenerationConfig(seed=0, **options)).sample_batch(conditions)
    labels = [model.labels[condition.label] for condition in conditions]
    rows = [{"Kind": label, "Line": text} for label, text in zip(labels, batch.texts, strict=True)]
    assert compute_label_accuracy(rows) > 0.9


def test_label_bias_favours_the_labels_words(model):
    bias = model.method.networks.label_bias[model.labels.index("fruit")]
    fruit_bias, tool_bias = (
        bias[[model.vocabulary.ids[word] for word in LABEL_WORDS[label]]] for label in ("fruit", "-1")
    )
    assert fruit_bias.min() > tool_bias.max() + 1


@pytest.mark.parametrize(
    ("label", "message"),
    [
        ("Fruits", r"no label 'Fruits'. The nearest are: fruit"),
        (["fruit", "zzz"], r"no label 'zzz'. It has 3"),
        ([], "`label` must name at least one"),
    ],
)
def test_invalid_label_raises_before_the_first_line(model, label, message):
    with pytest.raises(WordganError, match=message):
        model.stream(1, label=label)


def test_csv_output_has_the_input_columns_and_no_formula(model_directory, capsys):
    assert run(["generate", str(model_directory), "-n", "3", "--balanced", "--format", "csv"]) == 0
    header, *table = csv.reader(io.StringIO(capsys.readouterr().out))
    assert header == ["Kind", "Line"]
    assert {label for label, _ in table} == {"fruit", "-1", "'=pets"}


@pytest.mark.parametrize("labels", [["=pets"], ["=pets", "fruit"]])
def test_label_flag_may_be_repeated(model_directory, capsys, labels):
    flags = [argument for label in labels for argument in ("--label", label)]
    assert run(["generate", str(model_directory), "-n", "6", *flags, "--format", "jsonl"]) == 0
    assert {row["Kind"] for row in read_json_lines(capsys)} == set(labels)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("labelled.csv", "Line,Kind\ncat dog cat fish,=pets\nsaw axe axe hoe,-1\n"),
        ("unlabelled.txt", "cat dog cat fish\nsaw axe axe hoe\n"),
    ],
)
def test_variation_has_the_given_or_predicted_label(model_directory, tmp_path, capsys, name, content):
    (tmp_path / name).write_text(content)
    assert run(["vary", str(model_directory), str(tmp_path / name), "-n", "2", "--format", "jsonl"]) == 0
    rows = read_json_lines(capsys)
    assert [row["Kind"] for row in rows] == ["=pets", "=pets", "-1", "-1"]
    assert rows[0]["varied_from"] == "cat dog cat fish"


def test_interpolation_has_the_label_of_the_nearer_end(model_directory, capsys):
    arguments = ["cat dog cat fish", "saw axe axe hoe", "--steps", "3", "--format", "jsonl"]
    assert run(["interpolate", str(model_directory), *arguments]) == 0
    assert [row["Kind"] for row in read_json_lines(capsys)] == ["=pets", "=pets", "-1"]


def test_variations_skip_an_unusable_source_and_raise_at_the_end(model, caplog):
    sources = [{"Line": line, "Kind": "Fruit"} for line in ("bonjour", "saw axe axe hoe")]
    rows = []
    with pytest.raises(NotEnoughLinesError, match="only 2 new lines of the 4"):
        rows.extend(model.variations(sources, 2))
    assert [(row["Kind"], row["varied_from"]) for row in rows] == [("fruit", "saw axe axe hoe")] * 2
    assert "knows no word of the line 'bonjour'" in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [({"balanced": True}, "Unknown option 'balanced'"), ({"label": ["fruit", -1]}, "a single label")],
)
def test_vary_and_interpolate_reject_options_for_several_labels(model, options, message):
    with pytest.raises(WordganError, match=message):
        model.vary("cat dog", **options)
    with pytest.raises(WordganError, match=message):
        model.interpolate("cat dog", "saw axe", **options)


def test_resume_requires_the_same_labels(corpus_rows, model_directory):
    relabelled_rows = [{**row, "Kind": "fruit"} for row in corpus_rows[:-1]] + corpus_rows[-1:]
    with pytest.raises(WordganError, match="corpus has changed"):
        wordgan.train(relabelled_rows, model_directory, resume=True)
    assert wordgan.train(corpus_rows, model_directory, resume=True).labels == sorted(LABEL_COUNTS)


def test_recipe_without_labels_names_those_with_labels(corpus_rows, make_tiny_config):
    with pytest.raises(WordganError, match="These do: pretrained, latent, likelihood, matrix"):
        wordgan.train(corpus_rows, label_column="Kind", **make_tiny_config("recurrent"))


@pytest.mark.parametrize("name", ["latent", "likelihood"])
def test_reply_depends_on_an_unseen_prompt(prompt_models, name):
    replies = []
    for label, topic in LABEL_TOPICS.items():
        prompt = f"in the {topic.upper()}?"
        rows = list(prompt_models[name].rows(20, seed=0, prompt=prompt))
        replies += [{"Kind": label, "Line": row["a"]} for row in rows]
        assert rows[0]["q"] == prompt
    assert compute_label_accuracy(replies) > 0.7
    assert len(prompt_models[name].generate(3)) == 3


def test_variations_redact_the_source_and_its_prompt(prompt_models):
    sources = [{"q": "what is in the shed, bob@example.org?", "a": "saw axe 555-201-9988 hoe"}]
    (row,) = prompt_models["latent"].variations(sources, 1, seed=0)
    assert row["q"] == "what is in the shed, [redacted]?"
    assert row["varied_from"] == "saw axe [redacted] hoe"


def test_rows_keep_integer_labels(grammar_lines, make_tiny_config, tmp_path):
    table = pyarrow.table({"text": grammar_lines, "stars": [2, 10] * (len(grammar_lines) // 2)})
    wordgan.train(table, tmp_path, label_column="stars", steps=20, **make_tiny_config("likelihood"))
    model = wordgan.load(tmp_path)
    assert sorted(model.labels) == [2, 10]
    assert [row["stars"] for row in model.rows(2, label=10, raw=True)] == [10, 10]
