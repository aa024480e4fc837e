import numpy as np
import pytest

from wordgan import draw
from wordgan.errors import WordganError
from wordgan.report import rendering
from wordgan.vectors.neighbours import WordMatrix


def draw_words(words, out):
    return draw(WordMatrix(words, np.eye(len(words))), out)


def test_missing_glyph_uses_fallback_font(monkeypatch, tmp_path, caplog):
    # Of matplotlib's bundled fonts, only STIX has this Hiragana.
    monkeypatch.setattr(rendering, "_FALLBACK_FONT_PREFIXES", ("STIXGeneral",))
    figure = draw_words(["の", "cafe"], tmp_path / "matrix.png")
    assert figure.axes[0].get_xticklabels()[0].get_fontfamily()[-1] == "STIXGeneral"
    assert not caplog.text


def test_missing_glyph_logs_one_warning_without_fallback_font(monkeypatch, tmp_path, caplog):
    monkeypatch.setattr(rendering, "_FALLBACK_FONT_PREFIXES", ())
    draw_words(["春", "风"], tmp_path / "matrix.png")
    assert caplog.text.count("No installed font has U+6625") == 1


def test_failed_data_write_leaves_no_figure(monkeypatch, tmp_path):
    def fail(*args, **kwargs):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("json.dump", fail)
    with pytest.raises(WordganError, match="No space left"):
        draw_words(["a"], tmp_path / "matrix.png")
    assert not list(tmp_path.iterdir())
