import json

import numpy as np
import pytest

import wordgan
from wordgan.cli.app import run


@pytest.fixture
def run_analysis(tmp_path):
    """Return a function that runs `wordgan analyze`, checks the figure, and returns each panel's data."""

    def run_analysis(*arguments):
        assert run(["analyze", *map(str, arguments), "--out", str(tmp_path / "figure.png")]) == 0
        assert (tmp_path / "figure.png").read_bytes().startswith(b"\x89PNG")
        return list(json.loads((tmp_path / "figure.json").read_text()).values())

    return run_analysis


def test_gates_of_two_models_match_python_api(get_saved_model_path, run_analysis):
    first, second = run_analysis(
        "gates", get_saved_model_path("recurrent"), get_saved_model_path("likelihood"), "--length", 12
    )
    expected = wordgan.analyze_gates(get_saved_model_path("recurrent"), length=12)
    assert first["tokens"] == expected.tokens
    np.testing.assert_allclose(first["update"], expected.update, atol=1e-5)
    assert np.shape(second["reset"]) == (12, 24)


def test_correlation_uses_snapshot_of_stage(get_saved_model_path, run_analysis):
    [result] = run_analysis("correlation", get_saved_model_path("recurrent"), "--stage", 4)
    expected = wordgan.analyze_correlation(get_saved_model_path("recurrent"), stage=4)
    np.testing.assert_allclose(result["matrix"], expected.matrix, atol=1e-5)
    assert not np.allclose(
        result["matrix"], wordgan.analyze_correlation(get_saved_model_path("recurrent")).matrix, atol=0.01
    )


def test_surface_has_loss_with_and_without_penalty(
    get_saved_model_path, run_analysis, grammar_lines, tmp_path
):
    corpus_path = tmp_path / "corpus.txt"
    corpus_path.write_text("\n".join(grammar_lines))
    options = ["--train", corpus_path, "--points", 3, "--stage", 4, "--filter-normalised"]
    [surface] = run_analysis("surface", get_saved_model_path("recurrent"), *options)
    assert surface["offsets"] == [-1, 0, 1]
    assert (np.array(surface["loss"]) > surface["without_penalty"]).all()


def test_losses_cover_all_stages_and_steps(get_saved_model_path, run_analysis):
    gan, language_model = run_analysis(
        "losses", get_saved_model_path("recurrent"), get_saved_model_path("likelihood")
    )
    assert {"generator/loss", "critic/real", "critic/fake", "critic/penalty", "in-test-2"} < set(
        gan["curves"]
    )
    assert [stage["stage"] for stage in gan["stages"]][:2] == ["vectors", "length 4"]
    assert gan["curves"]["critic/loss"]["steps"][-1] == gan["stages"][-1]["last_step"] == 300
    losses = language_model["curves"]["language model/loss"]["values"]
    assert len(losses) > 100
    assert losses[0] > losses[-1]


def test_existing_json_file_is_not_overwritten(get_saved_model_path, tmp_path, capsys):
    (tmp_path / "figure.json").write_text("original")
    assert (
        run(["analyze", "losses", str(get_saved_model_path("latent")), "--out", str(tmp_path / "figure.png")])
        == 1
    )
    assert "figure.json" in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["original"]


def test_inspect_plots_line_lengths_and_character_counts(tmp_path):
    lines = [f"a{first}{second}é" for first in "bcdefgh" for second in "bcdefghxy"]
    (tmp_path / "lines.txt").write_text("\n".join(lines), encoding="utf-8")
    assert run(["inspect", str(tmp_path / "lines.txt"), "--plot", str(tmp_path / "plot.svg")]) == 0
    data = json.loads((tmp_path / "plot.json").read_text())
    assert data["characters"] == [0, 1, 8, 10, 11]
    assert data["lines"] == [0, 0, 0, 0, 60]
