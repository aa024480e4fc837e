import json

import pytest
from cyclopts import App
from rich.console import Console

from wordgan.cli.evaluate import evaluate
from wordgan.cli.score_table import build_score_table
from wordgan.metrics.results import Score, Scores
from wordgan.text.grammar import sentences


@pytest.fixture
def run_command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(["samples", "test", "more", "train"]):
        (tmp_path / f"{name}.txt").write_text("\n".join(sentences(60, seed)))

    def run_command(command):
        App(default_command=evaluate, result_action="return_value")(command)
        return capsys.readouterr().out

    return run_command


def test_json_output_has_settings_and_scores(run_command):
    result = json.loads(
        run_command("--reference test.txt --reference more.txt samples.txt -n 40 --seed 3 --json")
    )
    assert result["settings"] == {"lines": 40, "unit": "word", "real": "reference", "seed": 3}
    assert result["scores"]["bleu-2"]["settings"]["references"] == 120


def test_table_matches_json_output(run_command):
    command = "samples.txt --reference test.txt --train train.txt"
    scores = json.loads(run_command(f"{command} --json"))["scores"]
    rows = {row.split()[0]: row.split()[1:3] for row in run_command(command).splitlines() if row.strip()}
    assert set(scores) < set(rows)
    for name in ("bleu-3", "near-copies"):
        assert rows[name] == [f"{scores[name][column]:.3f}" for column in ("samples", "real")]


def test_brackets_in_settings_are_not_markup(capsys):
    Console().print(build_score_table(Scores({"x": Score(1, 2, {"model": "[/old]"})}, {"note": "[bold]"})))
    printed = capsys.readouterr().out
    assert "model=[/old]" in printed and "note=[bold]" in printed
