import subprocess
import sys

import pytest

from wordgan.errors import NotEnoughLinesError, WordganError
from wordgan.evaluation.evaluate import evaluate
from wordgan.text.grammar import sentences

REFERENCE, SAMPLES = sentences(100, seed=1), sentences(100, seed=2)


class GrammarModel:
    """Generates at most `max_count` lines from the grammar."""

    def __init__(self, max_count=1000):
        self.max_count = max_count
        self.calls = []

    def generate(self, n, *, seed, temperature, length, raw):
        self.calls.append((n, seed, temperature, raw))
        if n > self.max_count:
            raise NotEnoughLinesError("Exhausted.", sentences(self.max_count, seed))
        return sentences(n, seed)

    def rejections(self, n, *, seed, temperature, length):
        return {"copy": 0.25, "cut off": 0.125}


def test_files_score_like_their_lines(tmp_path):
    samples, reference = tmp_path / "samples.txt", tmp_path / "reference.csv"
    samples.write_text("\r\n\r\n".join(SAMPLES), encoding="utf-8-sig", newline="")
    reference.write_text("note,line\n" + "".join(f'"some other text","{text}"\n' for text in REFERENCE))
    assert evaluate(str(samples), reference=reference, text_column="line") == evaluate(SAMPLES, REFERENCE)


def test_split_applies_to_reference_but_not_samples():
    pairs = [f"{first} {second}" for first, second in zip(SAMPLES, REFERENCE, strict=True)]
    length = evaluate(pairs, pairs, split="sentences")["length"]
    assert length.samples == pytest.approx(2 * length.real, rel=0.1)


def test_model_generates_as_many_lines_as_reference():
    model = GrammarModel()
    scores = evaluate(model, REFERENCE, seed=2, temperature=0.5, raw=True)
    assert model.calls == [(100, 2, 0.5, True)]
    assert scores["bleu-4"] == evaluate(SAMPLES, REFERENCE, seed=2)["bleu-4"]
    assert (scores["rejected"].samples, scores["rejected-cut-off"].samples) == (0.375, 0.125)
    assert (scores.settings["temperature"], scores.settings["raw"]) == (0.5, True)


def test_prompted_model_logs_warning(caplog):
    model = GrammarModel()
    evaluate(model, REFERENCE)
    assert not caplog.text
    model.controls = {"prompt"}
    evaluate(model, REFERENCE)
    assert "replies to prompts" in caplog.text


def test_exhausted_model_is_scored_on_partial_output(caplog):
    assert evaluate(GrammarModel(max_count=30), REFERENCE).settings["lines"] == 30
    assert "Exhausted. Scoring the 30 lines" in caplog.text
    with pytest.raises(NotEnoughLinesError):
        evaluate(GrammarModel(max_count=0), REFERENCE)


@pytest.mark.parametrize(
    ("kwargs", "message"),
    [
        ({"lines": 0}, "at least 2"),
        ({"seed": -1}, "`seed` must be"),
        ({"unit": "byte"}, "word or char"),
        ({"temperature": 0.5}, "only to a model"),
        ({"colum": "text"}, "Unknown option .?colum"),
        ({"train": "missing.txt"}, "missing.txt"),
    ],
)
def test_invalid_arguments_are_rejected(kwargs, message):
    with pytest.raises(WordganError, match=message):
        evaluate(SAMPLES, REFERENCE, **kwargs)


def test_scoring_samples_does_not_import_torch():
    code = (
        "import sys; from wordgan.evaluation.evaluate import evaluate; "
        "evaluate(['a b c', 'b c d'], ['a b c', 'c d e']); sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
