import numpy as np
import pytest

from wordgan import draw
from wordgan.errors import WordganError
from wordgan.vectors.neighbours import WordMatrix

MATRIX = np.array([[-1.0, 3.0], [1.0, 2.0], [0.0, 0.0]])


def test_words_are_grayscale_columns():
    axes = draw(WordMatrix(["a", "dog"], MATRIX)).axes[0]
    [image] = axes.images
    red = image.to_rgba(image.get_array())[..., 0]
    np.testing.assert_allclose(red, [[0, 0.5, 0.25], [1, 0.75, 0.25]], atol=0.01)
    assert [label.get_text() for label in axes.get_xticklabels()] == ["a", "dog"]


def test_dollar_signs_stay_text_and_existing_file_is_kept(tmp_path):
    out = tmp_path / "matrix.svg"
    draw(WordMatrix([r"$\nonsense{$", "b"], MATRIX), out)  # As mathematics, it would not parse.
    content = out.read_bytes()
    with pytest.raises(WordganError, match="already exists"):
        draw(WordMatrix(["other"], MATRIX), out)
    assert out.read_bytes() == content
