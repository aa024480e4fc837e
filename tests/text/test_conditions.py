import numpy as np
import pytest

from wordgan.errors import WordganError
from wordgan.io.records import Record
from wordgan.text.corpus import TextSettings, prepare


def test_validation_split_is_stratified_and_leaves_each_label_a_training_line():
    sizes = {"a": 600, "b": 300, "c": 100, "d": 2, "e": 1}
    records = [Record(f"line {n} of {label}", label) for label, size in sizes.items() for n in range(size)]
    corpus = prepare(records, TextSettings(), 0)
    assert corpus.labels == sizes
    assert np.bincount(corpus.validation_conditions.labels).tolist() == [30, 15, 5]
    texts = corpus.vocabulary.decode(corpus.train.to_padded(np.arange(len(corpus.train))))
    assert [text[-1] for text in texts] == [list(sizes)[label] for label in corpus.train_conditions.labels]


def test_prepare_raises_on_label_column_without_repeats():
    with pytest.raises(WordganError, match="100 different values in 100 rows"):
        prepare([Record(f"line {n}", f"{n}@example.com") for n in range(100)], TextSettings(), 0)


def test_prepare_raises_on_label_with_identifier_and_warns_of_case_variants(caplog):
    records = [Record(f"line {n}", ["Yes", "yes", "jo@example.com"][n % 3]) for n in range(99)]
    with pytest.raises(WordganError, match="e-mail address"):
        prepare(records, TextSettings(), 0)
    assert len(prepare(records, TextSettings(keep_identifiers=True), 0).labels) == 3
    assert "'Yes' and 'yes'" in caplog.text


def test_prompts_stay_aligned_and_are_redacted():
    records = [Record(f"it is the number {n}", prompt=f"what then is {n}") for n in range(100)]
    records.append(Record("I told Zebulon to go", prompt="did you ask Zebulon at z@example.com"))
    corpus = prepare(records, TextSettings(), 0)
    rows = np.arange(len(corpus.train) - 1)
    texts, prompts = (
        corpus.vocabulary.decode(lines.to_padded(rows))
        for lines in (corpus.train, corpus.train_conditions.prompts)
    )
    assert [text.split()[-1] for text in texts] == [prompt.split()[-1] for prompt in prompts]
    assert "what" in corpus.vocabulary.ids and not {"Zebulon", "example"} & set(corpus.vocabulary.ids)


def test_rows_are_skipped_if_a_rare_label_is_a_name():
    labels = ["card_arrival", "Sarah Jones"] * 40 + ["c17", "c17", "Priya Nair", "Priya Nair"]
    corpus = prepare([Record(f"line {n}", label) for n, label in enumerate(labels)], TextSettings(), 0)
    assert corpus.labels == {"Sarah Jones": 40, "c17": 2, "card_arrival": 40}
    assert corpus.summary["left_out"] == {"a rare label is a name or a key": 2}
