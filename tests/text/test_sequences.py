import tempfile

import numpy as np
import pytest

from wordgan.errors import WordganError
from wordgan.text import sequences as module
from wordgan.text.sequences import TokenSequences

LISTS = [[2, 3, 4], [], [5], [3, 3, 2, 5, 4], []]
LINES = TokenSequences.from_lists(LISTS)


def to_lists(lines):
    return [row.tolist() for row in np.split(lines.ids, lines.offsets[1:-1])]


def test_to_padded_appends_eos_and_truncates_to_width():
    assert LINES.to_padded(np.array([2, 0])).tolist() == [[5, 0, 0, 0], [2, 3, 4, 0]]
    assert LINES.to_padded(np.array([3, 4]), width=2).tolist() == [[3, 3], [0, 0]]
    assert to_lists(TokenSequences.from_padded(LINES.to_padded(np.arange(5)))) == LISTS


def test_select_rows_and_select_tokens_apply_masks():
    assert to_lists(LINES.select_rows(LINES.lengths % 3 == 0)) == [[2, 3, 4], [], []]
    assert to_lists(LINES.select_tokens(LINES.ids == 3)) == [[3], [], [], [3, 3], []]


@pytest.mark.parametrize("block_size", [1, 2, 4, 100])
def test_results_are_independent_of_block_size(monkeypatch, block_size):
    monkeypatch.setattr(module, "_BLOCK_SIZE", block_size)
    table = [[], [], [7, 8], [], [9], [6, 6, 6]]
    assert [line for block in LINES.iterate_blocks() for line in to_lists(block)] == LISTS
    assert LINES.count_tokens(7).tolist() == [0, 0, 2, 3, 2, 2, 0]
    assert to_lists(LINES.substitute(TokenSequences.from_lists(table))) == [
        [new for old in line for new in table[old]] for line in LISTS
    ]


def test_to_memmap_keeps_rows_and_leaves_no_file(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    mapped = LINES.to_memmap()
    assert isinstance(mapped.ids.base, np.memmap)
    assert to_lists(mapped) == LISTS
    assert not list(tmp_path.iterdir())


def test_to_memmap_raises_on_unusable_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    with pytest.raises(WordganError, match="TMPDIR"):
        LINES.to_memmap()


@pytest.mark.parametrize(("token_count", "expected"), [(14, 5), (13, 4), (280, 100), (1, 1)])
def test_count_rows_within_counts_an_eos_for_each_row(token_count, expected):
    assert LINES.count_rows_within(token_count) == expected
