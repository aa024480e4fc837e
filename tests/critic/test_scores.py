import csv
import io
import math
import random
from dataclasses import replace
from statistics import fmean

import numpy as np
import pytest

import wordgan
from wordgan.cli.app import run
from wordgan.metrics.detector import compute_auc
from wordgan.metrics.judges import Judges


def test_score_ranks_real_lines_above_shuffled_ones(scoring_model, grammar_lines):
    rng = random.Random(0)
    lines = grammar_lines[:50]
    shuffled = [" ".join(rng.sample(words, len(words))) for words in map(str.split, lines)]
    assert compute_auc(*(np.array(scoring_model.score(texts)) for texts in (lines, shuffled))) > 0.9


def test_score_penalizes_repetition(scoring_model, grammar_lines):
    line = grammar_lines[0]
    word = line.split()[1]
    score, *repeated_scores = scoring_model.score([line, f"{line} {line}", " ".join([word] * 6)])
    assert score > max(repeated_scores)


def test_score_is_independent_of_other_lines(scoring_model, grammar_lines):
    lines = grammar_lines[:10]
    assert scoring_model.score(lines) == pytest.approx(
        [scoring_model.score(line)[0] for line in lines], abs=0.002
    )


def test_score_accepts_empty_long_and_unknown_text(scoring_model):
    empty_score, *scores = scoring_model.score([" ", "word " * 5000, "<eos>", "日本語 🙂"])
    assert empty_score < min(scores)
    assert all(map(math.isfinite, [empty_score, *scores]))
    assert scoring_model.score([]) == []


def test_score_raises_on_non_string(scoring_model):
    with pytest.raises(wordgan.WordganError, match="got float at index 1"):
        scoring_model.score(["text", math.nan])


def test_score_works_for_format_1_model(get_saved_model_path, scoring_settings):
    model = wordgan.load(get_saved_model_path("latent"), settings=scoring_settings)
    lines = model.generate(5, seed=0, best_of=2, scores=True)
    assert [line.score for line in lines] == pytest.approx(
        model.score(line.text for line in lines), abs=0.002
    )


def test_missing_language_model_fails_only_scoring(trained_model_directory, tmp_path):
    model = wordgan.load(
        trained_model_directory, settings={"scoring.language_model": str(tmp_path / "absent")}
    )
    assert len(model.generate(3)) == 3
    with pytest.raises(wordgan.WordganError, match=r"scoring\.language_model.*not a directory"):
        model.stream(3, best_of=2)


@pytest.mark.parametrize("raw", [False, True])
def test_scores_option_leaves_lines_unchanged(scoring_model, raw):
    lines = scoring_model.generate(70, seed=1, raw=raw, scores=True)
    assert [line.text for line in lines] == scoring_model.generate(70, seed=1, raw=raw)


def test_best_of_raises_scores_and_keeps_lengths(scoring_model):
    plain, best = (scoring_model.generate(100, seed=0, best_of=count, scores=True) for count in (1, 4))
    assert len({line.text for line in best}) == 100
    assert compute_auc(*(np.array([line.score for line in lines]) for lines in (best, plain))) > 0.7
    best_length, plain_length = (fmean(len(line.text.split()) for line in lines) for lines in (best, plain))
    assert best_length == pytest.approx(plain_length, rel=0.2)
    assert scoring_model.generate(100, seed=0, best_of=4) == [line.text for line in best]


@pytest.mark.parametrize("options", [{"best_of": 0}, {"best_of": 101}, {"best_of": 2, "raw": True}])
def test_best_of_raises_on_invalid_options(scoring_model, options):
    with pytest.raises(wordgan.WordganError, match="best_of"):
        scoring_model.generate(1, **options)


def test_score_column_avoids_input_column_names(scoring_model):
    metadata = scoring_model.metadata.model_copy(update={"columns": {"text": "score"}})
    [row] = replace(scoring_model, metadata=metadata).rows(1, scores=True)
    assert [(name, type(value)) for name, value in row.items()] == [("score", str), ("line_score", float)]


@pytest.fixture
def run_command(trained_model_directory, language_model_directory, capsys):
    def run_with_model(command, *arguments):
        setting = f"scoring.language_model={language_model_directory}"
        assert run([command, str(trained_model_directory), *map(str, arguments), "--set", setting]) == 0
        return capsys.readouterr().out

    return run_with_model


def test_score_command_writes_one_row_per_line(run_command, scoring_model, grammar_lines, tmp_path):
    lines = [*grammar_lines[:3], grammar_lines[0]]
    path = tmp_path / "lines.txt"
    path.write_text("\r\n".join(lines), encoding="utf-8-sig")
    rows = [row.split("\t") for row in run_command("score", path).splitlines()]
    assert [text for _, text in rows] == lines
    assert [float(score) for score, _ in rows] == scoring_model.score(lines)


def test_generate_command_writes_scores(run_command, scoring_model):
    arguments = ["-n", 4, "--seed", 0, "--best-of", 2, "--scores"]
    expected = scoring_model.generate(4, seed=0, best_of=2, scores=True)
    rows = csv.DictReader(io.StringIO(run_command("generate", *arguments, "--format", "csv")))
    assert [(row["text"], float(row["score"])) for row in rows] == expected
    assert run_command("generate", *arguments) == "".join(f"{score}\t{text}\n" for text, score in expected)


def test_report_shows_best_and_worst_lines(
    scoring_model, language_model_directory, encoder_directory, tmp_path
):
    judges = Judges(str(language_model_directory), str(encoder_directory))
    assessment = wordgan.assess(scoring_model, judge=judges)
    scores = [line.score for line in assessment.ranking]
    assert len(scores) == 300
    assert scores == sorted(scores, reverse=True)
    wordgan.write_page(assessment, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert f"Score {scores[0]:.2f}" in page
    assert f"Score {scores[-1]:.2f}" in page


def test_report_shows_labels_beside_samples(get_saved_model_path, tmp_path):
    model = wordgan.load(get_saved_model_path("steered"))
    assessment = wordgan.assess(model, lines=50)
    row = next(model.rows(1, seed=0))
    text, label = (row[model.columns[role]] for role in ("text", "label"))
    assert assessment.labels[text] == label
    wordgan.write_page(assessment, tmp_path / "report.html")
    assert f'<small class="label">{label}</small>' in (tmp_path / "report.html").read_text(encoding="utf-8")
