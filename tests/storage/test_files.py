import errno
import os

import numpy as np
import pytest

from wordgan.errors import WordganError
from wordgan.storage.files import read_arrays, write_arrays, write_bytes


def test_write_keeps_previous_content_on_full_disk(tmp_path, monkeypatch):
    def raise_disk_full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    write_bytes(tmp_path / "weights", b"good")
    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(WordganError, match="No space left"):
        write_bytes(tmp_path / "weights", b"newer")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"weights": b"good"}


@pytest.mark.parametrize("link", ["weights", ".weights.partial"])
def test_write_does_not_follow_symlink(tmp_path, link):
    (tmp_path / "outside").write_bytes(b"mine")
    (tmp_path / link).symlink_to(tmp_path / "outside")
    write_bytes(tmp_path / "weights", b"new")
    assert (tmp_path / "outside").read_bytes() == b"mine"


def test_arrays_round_trip_with_any_shape_and_layout(tmp_path):
    arrays = {
        "scalar": np.array(1.5, np.float32),
        "empty": np.zeros((0, 3), np.int64),
        "transposed": np.arange(6).reshape(2, 3).T,
        "mask": np.array([True, False]),
    }
    write_arrays(tmp_path / "arrays", arrays, {"key": [1]})
    loaded, header = read_arrays(tmp_path / "arrays")
    assert header["key"] == [1]
    for name, array in arrays.items():
        np.testing.assert_array_equal(loaded[name], array, strict=True)
