import pytest

from wordgan.errors import WordganError
from wordgan.runs.inspect import inspect, read_texts

TEXTS = [f"we saw {n} birds on day {n % 7}" for n in range(100)]


def test_summary_combines_skip_counts_of_reading_and_encoding():
    inspection = inspect(
        [*TEXTS, "", "write to ada@example.org", "far too long " * 9], settings={"text.max_length": 20}
    )
    assert inspection.summary["texts"] == 102
    assert inspection.summary["left_out"] == {"blank": 1, "longer than 20 tokens": 1}
    assert ["ada@example.org"] in inspection.identifiers.values()


def test_unit_argument_overrides_automatic_choice():
    assert inspect(TEXTS).summary["unit"] == "word"
    assert inspect(TEXTS, unit="char").summary["unit"] == "char"


def test_read_options_are_validated_keyword_arguments():
    assert list(read_texts(["One. Two."], split="sentences")) == ["One.", "Two."]
    with pytest.raises(WordganError, match="Unknown option 'colum'"):
        inspect(TEXTS, colum="text")
