import sys
from types import SimpleNamespace

import pytest
import rich.console

from wordgan.errors import WordganError
from wordgan.runs.progress import Progress, open_progress_callback

PROGRESS = Progress("gan", 1200, 30.0, 90.0, 0.5, ["a [red] bus"])


@pytest.fixture(autouse=True)
def clear_terminal_overrides(monkeypatch):
    for name in ("FORCE_COLOR", "TTY_COMPATIBLE", "TTY_INTERACTIVE", "TERM"):
        monkeypatch.delenv(name, raising=False)


def test_true_prints_throttled_lines_and_new_samples_without_a_terminal(capsys):
    with open_progress_callback(True) as report:
        for seconds, sample in [(0, "a red bus"), (1, "a blue bus"), (60, "a red bus"), (120, "a grey cat")]:
            report(Progress("gan", seconds, seconds, 60.0, None, [sample]))
    assert capsys.readouterr().err.splitlines() == [
        "gan: step 0, 1:00 left",
        "    a red bus",
        "gan: step 60, 1:00 left",
        "gan: step 120, 1:00 left",
        "    a grey cat",
    ]


def test_default_is_silent_without_a_terminal():
    with open_progress_callback(None) as report:
        assert report is None


def test_terminal_gets_a_bar_unless_progress_is_false(capsys, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    with open_progress_callback(False) as report:
        assert report is None
    with open_progress_callback(None) as report:
        report(PROGRESS)
    output = capsys.readouterr().err
    assert "━" in output
    assert "gan: step 1,200, validation 0.500, 1:30 left" in output
    assert "a [red] bus" in output


def test_notebook_gets_one_updated_display(monkeypatch):
    updates = []
    module = SimpleNamespace(display=lambda *args, **kwargs: SimpleNamespace(update=updates.append))
    monkeypatch.setitem(sys.modules, "IPython.display", module)
    monkeypatch.setattr(rich.console, "_is_jupyter", lambda: True)
    with open_progress_callback(None) as report:
        report(PROGRESS)
    assert "a [red] bus" in updates[0]._repr_mimebundle_([], [])["text/html"]
    assert not updates[-1].plain


def test_invalid_progress_argument_is_named():
    with pytest.raises(WordganError, match=r"`progress` must be .* got 'yes'"), open_progress_callback("yes"):
        pass
