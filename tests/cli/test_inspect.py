import json
import os
import subprocess
import sys

import pytest

from wordgan.cli.inspect import inspect
from wordgan.cli.options import InputOptions

COMMAND = [sys.executable, "-c", "from wordgan.cli.app import main; main()", "inspect"]


@pytest.fixture
def csv_path(tmp_path):
    rows = [f"{n},we saw {n} [bold] birds" for n in range(100)]
    (tmp_path / "a.csv").write_text("\n".join([*rows, "100,", "101,write to ada@example.org"]))
    return tmp_path / "a.csv"


def test_summary_reports_skipped_lines_and_identifiers(csv_path, capsys):
    inspect([csv_path], input_options=InputOptions(no_header=True))
    output = capsys.readouterr().out
    assert "101 (101 distinct)" in output and "1 blank" in output and "ada@example.org" in output


def test_json_output_follows_settings(csv_path, capsys):
    inspect([csv_path], as_json=True, settings=["text.unit=char"], input_options=InputOptions(no_header=True))
    output = json.loads(capsys.readouterr().out)
    assert (output["unit"], output["texts"]) == ("char", 101)
    assert ["ada@example.org"] in output["identifiers_found"].values()


def test_texts_are_utf8_under_ascii_locale():
    texts = "café [bold] 诗\n007\n".encode()
    locale = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    result = subprocess.run(
        [*COMMAND, "-", "--texts"], input=texts, env=locale, capture_output=True, check=True
    )
    assert result.stdout == texts


def test_texts_exit_quietly_on_closed_pipe(tmp_path):
    (tmp_path / "a.txt").write_text("a line\n" * 100_000)
    command = [*COMMAND, tmp_path / "a.txt", "--texts"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"a line\n"
        process.stdout.close()
        assert process.stderr.read() == b""
