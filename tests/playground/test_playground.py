import csv
import os
import socket
import sys
import time
from http.client import HTTPConnection
from itertools import count
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

import wordgan
from wordgan.cli.app import run
from wordgan.errors import WordganError
from wordgan.generation.pipeline import GenerationPipeline
from wordgan.playground.cancellation import CancellableModel, RequestCancelledError, RequestState
from wordgan.playground.fields import parse_fields
from wordgan.playground.page import build_page

SPECIAL_TEXT = "=1+1 <img src=x onerror=alert(1)> ${alert(2)} {{x}} $x$ 春"
TIMEOUT = {"timeout": 60_000}


@pytest.fixture(scope="module")
def model(grammar_lines, make_tiny_config):
    rows = [{"line": line, "kind": SPECIAL_TEXT if len(line) % 2 else "plain"} for line in grammar_lines]
    return wordgan.train(rows, text_column="line", label_column="kind", steps=150, **make_tiny_config())


@pytest.fixture(scope="module")
def url(model):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRADIO_SERVER_NAME", "127.0.0.2")
        with wordgan.play(model) as playground:
            yield playground.url


def submit_fields(page, button, fields):
    for label, value in fields.items():
        page.get_by_role("textbox", name=label, exact=True).fill(value)
    page.get_by_role("button", name=button, exact=True).click()


def expect_lines(page, lines):
    assert lines
    expect(page.locator(".line:visible:has(:enabled) span")).to_have_text(lines, **TIMEOUT)


def download_lines(page, suffix):
    with page.expect_download() as download_info:
        page.get_by_role("button", name=f"Download .{suffix}").click()
    assert download_info.value.suggested_filename == f"lines.{suffix}"
    return download_info.value.path().read_text().splitlines()


def test_fields_control_generation_like_python_options(model, url, page, grammar_lines):
    page.goto(url)
    expect(page.locator(".line")).to_have_count(10, **TIMEOUT)
    submit_fields(page, "Write", {"Lines": "4", "Seed": "1"})
    expect_lines(page, plain := model.generate(4, seed=1))

    page.get_by_role("combobox", name="Label").click()
    page.get_by_role("option", name=SPECIAL_TEXT).click()
    page.get_by_role("spinbutton", name="Temperature").fill("1.2")
    field_values = {"Prefix": "=<b>", "Keyword": "and", "Excluded words": "a, in", "Minimum words": "5"}
    submit_fields(
        page, "Write", field_values | {"Maximum words": "12", "Suffix": ".", "Maximum characters": "50"}
    )
    options = {"prefix": "=<b>", "keyword": "and", "exclude": ["a", "in"], "min_words": 5, "max_words": 12}
    options |= {"suffix": ".", "max_chars": 50}
    expect_lines(
        page, constrained := model.generate(4, seed=1, temperature=1.2, label=SPECIAL_TEXT, **options)
    )
    assert constrained != plain and page.locator(".line small").all_inner_texts() == [SPECIAL_TEXT] * 4
    assert download_lines(page, "txt") == constrained
    escaped_rows = [[f"'{line}", f"'{SPECIAL_TEXT}"] for line in constrained]
    assert list(csv.reader(download_lines(page, "csv"))) == [["line", "kind"], *escaped_rows]

    page.locator(".line").nth(1).click()
    assert download_lines(page, "txt") == [constrained[0], *constrained[2:]]
    assert list(csv.reader(download_lines(page, "csv")))[1:] == [escaped_rows[0], *escaped_rows[2:]]
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy").click()
    assert page.evaluate("navigator.clipboard.readText()").splitlines() == [constrained[0], *constrained[2:]]

    submit_fields(page, "Write", {"Minimum words": "13"})
    expect(page.get_by_role("alert")).to_contain_text(
        "“Minimum words” must be at most “Maximum words”", **TIMEOUT
    )

    submit_fields(page, "Write", {"Seed": "<b>one"})
    expect(page.get_by_role("alert")).to_have_text("“Seed” must be an integer, got '<b>one'.", **TIMEOUT)
    expect(page.get_by_role("button", name="Download .txt")).to_be_disabled()

    first, second = grammar_lines[:2]
    page.get_by_role("tab", name="Vary").click()
    page.get_by_role("spinbutton", name="Strength").fill("0.9")
    submit_fields(page, "Vary", {"Sentence": first, "Lines": "3", "Seed": "2"})
    expect_lines(page, model.vary(first, 3, strength=0.9, seed=2))

    page.get_by_role("tab", name="Slide").click()
    submit_fields(page, "Slide", {"From": first, "To": second, "Seed": "3"})
    expect_lines(page, interpolated := model.interpolate(first, second, 9, seed=3))
    labels = [row["kind"] for row in model.walk(first, second, 9, seed=3)]
    assert page.locator(".line:visible small").all_inner_texts() == labels
    assert [row["kind"].removeprefix("'") for row in csv.DictReader(download_lines(page, "csv"))] == labels
    expect(page.locator(".selected span")).to_have_text(interpolated[4], **TIMEOUT)
    page.get_by_role("slider", name="Position").press("End")
    expect(page.locator(".selected span")).to_have_text(interpolated[-1], **TIMEOUT)

    page.set_viewport_size({"width": 360, "height": 700})
    page.wait_for_function("document.documentElement.scrollWidth == 360")


def test_server_accepts_only_local_host_names(url):
    address = urlsplit(url)
    assert address.hostname == "127.0.0.1"

    def get_status(name):
        connection = HTTPConnection(address.netloc)
        connection.request("GET", "/config", headers={"Host": name})
        return connection.getresponse().status

    assert [get_status(name) for name in (address.netloc, "localhost", "other.example")] == [200, 200, 400]


def test_page_has_only_supported_controls_and_no_analytics(get_saved_model_path, monkeypatch):
    monkeypatch.setenv("GRADIO_ANALYTICS_ENABLED", "True")
    page = build_page(wordgan.load(get_saved_model_path("recurrent")), "name")
    labels = {getattr(block, "label", None) for block in page.blocks.values()}
    assert {"Write", "Temperature"} <= labels and not {"Vary", "Slide", "Label", "Prefix"} & labels
    assert not page.analytics_enabled


def test_parse_fields_omits_empty_values_and_keeps_zero():
    field_values = {"seed": "0", "temperature": 0, "prefix": " ", "label": ""}
    assert parse_fields(field_values) == {"seed": 0, "temperature": 0}
    with pytest.raises(WordganError, match="between 1 and 2,000"):
        parse_fields({"n": "2001"})


def test_used_port_prints_one_line(get_saved_model_path, capsys):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        assert run(["play", str(get_saved_model_path("latent")), "--no-browser", "--port", str(port)]) == 1
    assert capsys.readouterr().err == f"Error: Port {port} is in use or not allowed. Choose another --port.\n"


def test_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "gradio", None)
    with pytest.raises(WordganError, match=r"\[play\]"):
        wordgan.play("model")


def test_lines_stream_until_stop_or_next_request(get_saved_model_path, page, monkeypatch):
    def generate_slow_rows(self, n, seed=None, **options):
        for index in range(n) if n < 100 else count():
            time.sleep(0.02)
            yield {"text": f"seed {seed} line {index}"}

    monkeypatch.setattr(wordgan.Model, "rows", generate_slow_rows)
    with wordgan.play(get_saved_model_path("recurrent")) as playground:
        page.goto(playground.url)
        expect(page.locator(".line :enabled")).to_have_count(10, **TIMEOUT)
        stop_button = page.get_by_role("button", name="Stop")

        submit_fields(page, "Write", {"Lines": "100", "Seed": "1"})
        expect(page.locator(".line").first).to_have_text("seed 1 line 0", **TIMEOUT)
        expect(page.locator(".output [role=status]")).to_contain_text("Generating")
        stop_button.click()
        expect(stop_button).to_be_disabled(**TIMEOUT)
        assert download_lines(page, "txt")[0] == "seed 1 line 0"

        submit_fields(page, "Write", {"Seed": "2"})
        expect(page.locator(".line").first).to_have_text("seed 2 line 0", **TIMEOUT)
        submit_fields(page, "Write", {"Lines": "2", "Seed": "3"})
        expect_lines(page, ["seed 3 line 0", "seed 3 line 1"])


def test_cancellation_ends_request_that_finds_no_line(model, monkeypatch):
    state = RequestState()
    filter_batch = GenerationPipeline.filter_batch
    batches = []

    def filter_and_cancel(pipeline, batch):
        batches.append(batch)
        state.cancel()
        return filter_batch(pipeline, batch)

    monkeypatch.setattr(GenerationPipeline, "filter_batch", filter_and_cancel)
    with pytest.raises(RequestCancelledError):
        CancellableModel(model, state).generate(suffix="xyz")
    assert len(batches) == 1


def test_play_bypasses_proxy_and_restores_environment(get_saved_model_path, monkeypatch):
    # A bound socket that does not listen refuses every connection.
    with socket.socket() as proxy:
        proxy.bind(("127.0.0.1", 0))
        for name in ("http_proxy", "no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{proxy.getsockname()[1]}")
        with wordgan.play(get_saved_model_path("recurrent")) as playground:
            connection = HTTPConnection(urlsplit(playground.url).netloc)
            connection.request("GET", "/config")
            assert connection.getresponse().status == 200
            assert "no_proxy" not in os.environ
