import random

import pytest
import transformers

import wordgan
from wordgan.generation.config import GenerationConfig
from wordgan.generation.sampler import Condition
from wordgan.methods.label_check import LabelCheck
from wordgan.recipes.schema.label_check import LabelCheckSettings


@pytest.fixture(scope="module")
def labelled_model(tmp_path_factory, table_path, train_arguments):
    directory = tmp_path_factory.mktemp("labelled") / "model"
    wordgan.train(table_path, directory, steps=60, label_column="label", **train_arguments)
    return wordgan.load(directory)


def test_rows_fit_their_numeric_labels_in_the_corpus_proportions(labelled_model, topics):
    rows = list(labelled_model.rows(40, seed=0))
    assert sum(bool(set(row["text"].split()) & set(topics[str(row["label"])])) for row in rows) >= 38
    assert 16 <= sum(str(row["label"]) == "1" for row in rows) <= 24


def test_numeric_label_is_described_by_its_typical_words(labelled_model, topics):
    name, *words = labelled_model.method.generator.describe_label(0).split()
    assert len(words) == 3
    assert set(words) <= set(topics[name])


def test_check_rejects_a_wrong_label(labelled_model):
    (check,) = labelled_model.method.build_scorers(GenerationConfig())
    text = "The small horse waits outside."
    right, wrong = (labelled_model.labels.index(name) for name in "12")
    assert check.compute_acceptance([text] * 2, [Condition(right), Condition(wrong)]).tolist() == [1, 0]
    assert check.predict_label(text) == right


def test_check_is_off_for_a_keyword_unless_a_label_is_requested(labelled_model):
    assert not labelled_model.method.build_scorers(GenerationConfig(keyword="cat"))
    assert labelled_model.method.build_scorers(GenerationConfig(keyword="cat", label="1"))


def test_check_is_off_for_random_labels(tmp_path, texts, train_arguments):
    rng = random.Random(0)
    path = tmp_path / "random.csv"
    path.write_text("text,label\n" + "".join(f"{text},{rng.choice('abc')}\n" for text in texts))
    model = wordgan.train(path, steps=1, label_column="label", **train_arguments)
    assert not model.method.build_scorers(GenerationConfig())


def test_encoder_features_survive_saving_and_moving_the_encoder(
    tmp_path, table_path, base_directory, tokenizer
):
    config = transformers.BertConfig(
        vocab_size=len(tokenizer),
        hidden_size=64,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=16,
    )
    transformers.BertModel(config).save_pretrained(tmp_path / "encoder")
    tokenizer.save_pretrained(tmp_path / "encoder")
    settings = {"label_check.encoder": str(tmp_path / "encoder")}
    model = wordgan.train(
        table_path, steps=1, label_column="label", base_model=base_directory, settings=settings
    )
    model.save(tmp_path / "model")
    moved_encoder = (tmp_path / "encoder").rename(tmp_path / "moved")
    with pytest.raises(wordgan.WordganError, match=r"Set label_check\.encoder"):
        wordgan.load(tmp_path / "model").method.label_check.predict_label("The cat.")
    settings = {"label_check.encoder": str(moved_encoder)}
    check = wordgan.load(tmp_path / "model", settings=settings).method.label_check
    assert check.settings.feature_count == 64
    labels = [
        model.labels[check.predict_label(f"The small {noun} waits outside.")] for noun in ("cat", "truck")
    ]
    assert labels == ["1", "2"]


def test_missing_encoder_falls_back_to_ngrams(tmp_path, table_path, base_directory, caplog):
    settings = {"label_check.encoder": str(tmp_path / "missing")}
    model = wordgan.train(
        table_path, steps=1, label_column="label", base_model=base_directory, settings=settings
    )
    assert model.metadata.recipe["label_check"]["encoder"] == ""
    assert model.method.build_scorers(GenerationConfig())
    assert "n-grams" in caplog.text


def test_check_keeps_the_best_row_of_a_label_that_no_row_fits(labelled_model):
    (check,) = labelled_model.method.build_scorers(GenerationConfig())
    texts = ["The small horse waits outside."] * 5 + ["The horse cat dog waits by the truck."]
    conditions = [Condition(labelled_model.labels.index("2"))] * 6
    assert check.compute_acceptance(texts, conditions).sum() == 1


def test_latent_has_the_check_by_default(table_path, make_tiny_config):
    model = wordgan.train(table_path, steps=10, label_column="label", **make_tiny_config())
    (check,) = model.method.build_scorers(GenerationConfig())
    conditions = [Condition(model.labels.index(name)) for name in "12"]
    assert check.compute_acceptance(["The small horse waits outside."] * 2, conditions).tolist() == [1, 0]


@pytest.mark.parametrize(("label_count", "expected"), [(250, True), (251, False)])
def test_ngram_classifier_is_built_only_for_a_limited_label_count(label_count, expected):
    check = LabelCheck(LabelCheckSettings(enabled=True), list(map(str, range(label_count))))
    assert (check.classifier is not None) == expected
