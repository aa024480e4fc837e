import base64
import html
import json
import re
from dataclasses import replace
from importlib import import_module
from unittest.mock import Mock

import numpy as np
import pytest

import wordgan
from wordgan.cli.app import run
from wordgan.metrics import fluency
from wordgan.metrics.results import Score, Scores
from wordgan.text.grammar import sentences

SPECIAL_TEXT = r"<script>alert(1)</script><img src=x onerror=alert(2)> $\nonsense{$ [bold] 春风 é"
REFERENCE = sentences(100, 9)
FIND_BROKEN_WORDS = """cells => cells.flatMap(cell =>
  [...cell.textContent.matchAll(/[a-z]+/g)].filter(match => {
    const range = new Range();
    range.setStart(cell.firstChild, match.index);
    range.setEnd(cell.firstChild, match.index + match[0].length);
    return range.getClientRects().length > 1;
}).map(match => match[0]))"""


@pytest.fixture(scope="module")
def assessment(trained_model_directory, grammar_lines):
    return wordgan.assess(trained_model_directory, REFERENCE, grammar_lines, lines=80)


@pytest.fixture
def data_directory(tmp_path, monkeypatch, grammar_lines):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "train.txt").write_text("\n".join(grammar_lines))
    (tmp_path / "test.txt").write_text("\n".join(REFERENCE))
    return tmp_path


def read_page_text(path):
    page = path.read_text()
    images = [base64.b64decode(item).decode() for item in re.findall(r'base64,([^"]+)', page)]
    return html.unescape("\n".join([page, *images]))


def assert_fits_phone(page):
    assert page.evaluate(
        "document.images.length > 0 && [...document.images].every(image => image.naturalWidth)"
    )
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_samples_are_first_generated_and_scores_equal_evaluate(
    assessment, trained_model_directory, grammar_lines
):
    assert assessment.samples == wordgan.load(trained_model_directory).generate(12, seed=0)
    assert dict(assessment.scores) == dict(
        wordgan.evaluate(trained_model_directory, REFERENCE, grammar_lines, lines=80)
    )
    assert assessment.shuffled["bleu-4"].samples < assessment.scores["bleu-4"].real / 2


def test_nearest_training_line_is_found(trained_model_directory, grammar_lines, assessment):
    planted = [f"Lo {text}" for text in assessment.samples]
    nearest = wordgan.assess(
        trained_model_directory, train=grammar_lines + planted, lines=20
    ).training.nearest
    assert [item.text for item in nearest] == planted


def test_report_renders_in_browser(assessment, page, tmp_path):
    log = [record | {"samples": [SPECIAL_TEXT]} for record in assessment.model.log]
    modified = replace(
        assessment,
        name=SPECIAL_TEXT,
        model=replace(assessment.model, log=log),
        samples=[SPECIAL_TEXT, *assessment.samples[1:]],
        generated=replace(assessment.generated, tokens={"$\\x{$": 0.5, "春": 0.5}),
        real=None,
        training=replace(assessment.training, real=[SPECIAL_TEXT] * len(assessment.training.real)),
    )
    wordgan.write_page(modified, tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    assert page.locator("#verdict strong").all_inner_texts() == [item.answer for item in assessment.verdicts]
    for selector in ("h1", "#samples .text", "#training .text", "#projection .real-dot title"):
        assert page.locator(selector).first.text_content() == SPECIAL_TEXT
    assert page.locator("script").count() == 0
    assert ">春<" in read_page_text(tmp_path / "report.html") and ">$\\x{$<" in read_page_text(
        tmp_path / "report.html"
    )
    assert page.locator("#projection circle").count() == 160
    assert page.locator("#samples .nearest .text").first.inner_text() == assessment.training.nearest[0].text
    assert "holds training text" in page.locator(".notice").inner_text()

    row = page.get_by_role("row", name="bleu-2").first
    assert not row.is_visible()
    page.get_by_text("with their settings").click()
    bleu = [
        assessment.scores["bleu-2"].samples,
        assessment.scores["bleu-2"].real,
        assessment.shuffled["bleu-2"].samples,
    ]
    assert row.locator("td").all_inner_texts() == [f"{item:.3f}" for item in bleu]
    assert_fits_phone(page)
    broken_words = page.locator("#scores tbody th").evaluate_all(FIND_BROKEN_WORDS)
    assert not broken_words


def test_comparison_renders_in_browser(trained_model_directory, page, tmp_path):
    entries = {"model": trained_model_directory, SPECIAL_TEXT: [SPECIAL_TEXT] * 50}
    results = wordgan.compare(entries, REFERENCE, REFERENCE, temperatures=[0.8, 1])
    wordgan.write_page(results, tmp_path / "page.html")
    page.goto((tmp_path / "page.html").as_uri())
    rows = page.locator("table").first.locator("tbody tr")
    assert rows.locator("th").all_inner_texts() == ["real text", "model", SPECIAL_TEXT]
    assert rows.nth(1).locator("td").first.inner_text() == "{:.3f} ±{:.3f}".format(
        *results["model"].scores["bleu-4"]
    )
    assert page.locator("#samples .text").last.inner_text() == SPECIAL_TEXT
    assert "may hold training text" in page.locator(".notice").inner_text()
    assert_fits_phone(page)


def test_trade_off_plot_has_sweep_and_real_text(trained_model_directory):
    results = wordgan.compare([trained_model_directory], REFERENCE, lines=50, temperatures=[0.8, 1.2])
    plotted_lines = [line.get_xydata().tolist() for line in wordgan.draw(results).axes[0].lines]
    assert [
        [item["self-bleu-4"], item["bleu-4"]] for item in results["model"].sweep.values()
    ] in plotted_lines
    assert [[results.real.scores[name].value for name in ("self-bleu-4", "bleu-4")]] in plotted_lines


def test_reference_text_is_not_on_page(trained_model_directory, data_directory, grammar_lines, capsys):
    (data_directory / "private.txt").write_text("\n".join(f"{line} quaggaword" for line in grammar_lines))
    assert run(["report", str(trained_model_directory), "-n", "50", "--reference", "private.txt"]) == 0
    assert capsys.readouterr().out.startswith("Fluent? ")
    text = read_page_text(data_directory / "report.html")
    assert not any(line in text for line in [*grammar_lines, "quaggaword", "holds training text"])


def test_report_uses_stored_metrics_without_files(trained_model_directory, tmp_path):
    wordgan.load(trained_model_directory).save(tmp_path / "copy")
    assessment = wordgan.assess(tmp_path / "copy", lines=20)
    wordgan.write_page(assessment, tmp_path / "report.html")
    assert "Shuffled" in read_page_text(tmp_path / "report.html")
    assert "Not measured" not in [verdict.answer for verdict in assessment.verdicts[1:]]
    assert re.search(r">vocabulary</th>\s*<td[^>]*>\d+</td>", read_page_text(tmp_path / "report.html"))
    assert (
        assessment.scores["bleu-2"].real
        > assessment.scores["bleu-2"].samples
        > assessment.shuffled["bleu-2"].samples
    )
    assert sum(assessment.real.lengths) == pytest.approx(1)
    # The stored metrics do not apply to another temperature.
    assert not wordgan.assess(trained_model_directory, lines=20, temperature=2).shuffled


@pytest.mark.parametrize("recipe_name", ["matrix", "recurrent"])
def test_report_works_without_stored_metrics(get_saved_model_path, recipe_name, tmp_path):
    assessment = wordgan.assess(get_saved_model_path(recipe_name), lines=20)
    wordgan.write_page(assessment, tmp_path / "report.html")
    assert not assessment.shuffled
    assert assessment.scores["length"].real == assessment.model.metadata.corpus["lengths"]["mean"]
    assert all(line in read_page_text(tmp_path / "report.html") for line in assessment.samples)


def test_compare_command_prints_tables_or_json_and_saves_plot(data_directory, capsys):
    (data_directory / "[bold].txt").write_text("\n".join(sentences(60, 5)))
    command = ["compare", "[bold].txt", "train.txt", "--reference", "test.txt"]
    assert run([*command, "--json", "--out", "plot.svg"]) == 0
    bleu = json.loads(capsys.readouterr().out)["entries"]["[bold].txt"]["scores"]["bleu-4"]
    assert bleu["low"] < bleu["value"] < bleu["high"] and (data_directory / "plot.svg").exists()
    assert run(command) == 0
    assert re.search(rf"^\[bold\]\.txt +{bleu['value']:.3f} ±", capsys.readouterr().out, re.MULTILINE)


@pytest.mark.parametrize("command", [["report", "none"], ["compare", "none", "--reference", "none"]])
@pytest.mark.parametrize(
    ("out", "message"),
    [
        ("mine.html", "already exists"),
        ("train.txt", "must end in one of .html"),
        ("~nouser/x.html", "no directory ~nouser"),
    ],
)
def test_invalid_out_is_rejected_before_loading(data_directory, capsys, command, out, message):
    (data_directory / "mine.html").write_text("mine")
    assert run([*command, "--out", out]) == 1
    assert message in capsys.readouterr().err and (data_directory / "mine.html").read_text() == "mine"


def test_notebook_tables_escape_text(assessment, page):
    model = replace(assessment.model, log=[{"samples": [SPECIAL_TEXT]}])
    scores = Scores({"bleu-4": Score(0.25, 0.5, {"model": SPECIAL_TEXT})}, {"note": SPECIAL_TEXT})
    results = wordgan.compare({SPECIAL_TEXT: REFERENCE}, REFERENCE, lines=50)
    for result, expected in ((model, "steps in"), (scores, "0.250"), (results, "±")):
        page.set_content(result._repr_html_())
        text = page.locator("table").first.inner_text()
        assert SPECIAL_TEXT in text and expected in text


@pytest.mark.parametrize("error", [KeyboardInterrupt, OSError(28, "No space left on device")])
def test_failed_write_leaves_no_file(assessment, tmp_path, monkeypatch, error):
    def fail(*args, **kwargs):
        raise error

    monkeypatch.setattr("pathlib.Path.replace", fail)
    with pytest.raises((KeyboardInterrupt, wordgan.WordganError)):
        wordgan.write_page(replace(assessment, matrices=[]), tmp_path / "report.html")
    assert not list(tmp_path.iterdir())


def test_fluency_verdict_names_the_base_model(trained_model_directory, monkeypatch):
    base_model = Mock()
    base_model.name = "example/base"
    module = import_module("wordgan.evaluation.assess")
    monkeypatch.setattr(module, "_select_language_model", Mock(return_value=base_model))
    monkeypatch.setattr(module, "_rank_lines", Mock(return_value=[]))
    monkeypatch.setattr(fluency, "compute_context_gains", Mock(return_value=np.full(10, 2.0)))
    reason = wordgan.assess(trained_model_directory, lines=50).verdicts[0].reason
    assert "example/base" in reason
    assert "its own base model" in reason
