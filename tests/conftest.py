import os
import re
import shutil
from pathlib import Path

import pytest
import torch

import wordgan
from wordgan.text.grammar import sentences

# Many tests compare two runs bit for bit, which a GPU does not guarantee.
os.environ.setdefault("WORDGAN_DEVICE", "cpu")

_SMALL_DECODER = {
    "vectors.width": 8,
    "decoder.width": 16,
    "decoder.hidden": 32,
    "decoder.gated_width": 16,
    "decoder.common_words": 64,
}
_SMALL_GENERATOR = {"vectors.width": 8, "generator.hidden": 16, "gan.batch": 8}
_TINY_SETTINGS = {
    "latent": _SMALL_DECODER | {"codes.size": 4, "gan.hidden": 16, "gan.batch": 16},
    "likelihood": _SMALL_DECODER,
    "matrix": {"vectors.width": 8, "matrix.own_width": 8, "matrix.channels": 16, "gan.batch": 8},
    "recurrent": _SMALL_GENERATOR | {"curriculum.lengths": [2, 4], "curriculum.last_weight": 2},
    "dp-gan": _SMALL_GENERATOR,
}


@pytest.fixture(scope="session", autouse=True)
def offline_default_recipe():
    """Make `latent` the default recipe, also in subprocesses, so that training downloads no model."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv("WORDGAN_RECIPE", "latent")
        yield


@pytest.fixture
def gpu():
    """The name of an available GPU device. The test is skipped without one."""
    if not (torch.cuda.is_available() or torch.mps.is_available()):
        pytest.skip("needs a GPU")
    return "cuda" if torch.cuda.is_available() else "mps"


@pytest.fixture(scope="session")
def grammar_lines():
    return sentences(400, 0)


@pytest.fixture(scope="session")
def make_tiny_config():
    """A function that returns the `recipe` and `settings` arguments of `train` for very small networks."""

    def make_config(recipe="latent", **settings):
        return {"recipe": recipe, "settings": _TINY_SETTINGS[recipe] | settings}

    return make_config


@pytest.fixture(params=_TINY_SETTINGS)
def recipe(request):
    """One recipe name for each method that trains without a download."""
    return request.param


@pytest.fixture(scope="session")
def trained_model_directory(tmp_path_factory, grammar_lines, make_tiny_config):
    """The directory of a tiny `latent` model. It is shared, so copy it before changing it."""
    model_directory = tmp_path_factory.mktemp("trained") / "model"
    wordgan.train(grammar_lines, model_directory, steps=150, **make_tiny_config())
    return model_directory


@pytest.fixture(scope="session")
def get_saved_model_path():
    """A function that returns the directory of a committed format 1 model, which must not be changed."""
    return lambda name: Path(__file__).parent / "saved_models" / "format-1" / name


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("The browser tests need Chromium on the PATH.")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=["--disable-gpu"])


@pytest.fixture
def page(browser):
    """A browser page that fails its test on a console error, a dialog, or a request to another host."""
    errors = []

    def block_request(route):
        errors.append(route.request.url)
        route.abort()

    def record_console_error(message):
        if message.type == "error":
            errors.append(message.text)

    def dismiss_dialog(dialog):
        errors.append(dialog.message)
        dialog.dismiss()

    with browser.new_context() as context:
        context.route(re.compile(r"^(?!file:|data:|blob:|http://127\.0\.0\.1:)"), block_request)
        new_page = context.new_page()
        new_page.on("console", record_console_error)
        new_page.on("pageerror", errors.append)
        new_page.on("dialog", dismiss_dialog)
        yield new_page
    assert not errors
