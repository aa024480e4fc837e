"""The playground's server, which listens on the loopback interface only."""

import os
import socket
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self
from urllib.request import getproxies

lazy import gradio
lazy from starlette.middleware import Middleware
lazy from starlette.middleware.trustedhost import TrustedHostMiddleware

from wordgan.errors import WordganError
from wordgan.evaluation.samples import get_model_name
from wordgan.loading import resolve_model
from wordgan.model import Model
from wordgan.validation import validate_extra
lazy from wordgan.playground.page import build_page
lazy from wordgan.playground.theme import CSS, create_theme

LOOPBACK = "127.0.0.1"

type _Page = gradio.Blocks  # As a field's annotation, the class itself would be imported eagerly.


@dataclass(frozen=True, repr=False)
class Playground:
    """A running server. It stops at `close`, at the end of a `with` block, or when the program exits."""

    url: str
    _page: _Page

    def close(self) -> None:
        """Stop the server."""
        self._page.close(verbose=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<wordgan.Playground at {self.url}>"


def play(
    model: Model | str | os.PathLike[str], *, port: int | None = None, open_browser: bool = False
) -> Playground:
    """Serve a page for `model` in a background thread, on `port` or any free one, and return the server."""
    validate_extra("play", "gradio")
    port = _resolve_port(port)
    page = build_page(resolve_model(model), get_model_name(model))
    # Checking the Host header stops another site from reading the output through DNS rebinding.
    host_check = Middleware(TrustedHostMiddleware, allowed_hosts=[LOOPBACK, "localhost"])
    with _bypass_proxy():
        # Each False is explicit, because gradio otherwise reads the option from an environment variable.
        _, url, _ = page.launch(
            server_name=LOOPBACK,
            server_port=port,
            share=False,
            ssr_mode=False,
            mcp_server=False,
            run_history=False,
            enable_monitoring=False,
            max_file_size=1,
            app_kwargs={"middleware": [host_check]},
            inline=False,
            prevent_thread_lock=True,
            quiet=True,
            footer_links=[],
            theme=create_theme(),
            css=CSS,
        )
    if open_browser:
        webbrowser.open(url)
    return Playground(url, page)


def _resolve_port(port: int | None) -> int:
    """Return `port` if it is free, or any free port for None. gradio takes seconds to detect a used one."""
    try:
        with socket.create_server((LOOPBACK, port or 0)) as probe:
            return int(probe.getsockname()[1])
    except (OSError, OverflowError) as error:
        raise WordganError(f"Port {port} is in use or not allowed. Choose another `port`.") from error


@contextmanager
def _bypass_proxy() -> Iterator[None]:
    """Add `LOOPBACK` to no_proxy within the block, because gradio sends requests to itself as it starts."""
    previous_value = os.environ.get("no_proxy")
    os.environ["no_proxy"] = f"{getproxies().get('no', '')},{LOOPBACK}"
    try:
        yield
    finally:
        if previous_value is None:
            del os.environ["no_proxy"]
        else:
            os.environ["no_proxy"] = previous_value
