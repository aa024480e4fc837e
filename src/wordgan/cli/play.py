"""The `wordgan play` command."""

import sys
import time
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import wordgan


def play(
    model: Path,
    /,
    *,
    port: int | None = None,
    no_browser: Annotated[bool, Parameter(show_default=False)] = False,
) -> None:
    """Generate with a model on a web page that only this machine can reach. Needs the play extra.

    Parameters
    ----------
    model
        A model directory.
    port
        The port to listen on. By default any free one.
    no_browser
        Print the page's address, and do not open it.
    """
    with wordgan.play(model, port=port, open_browser=not no_browser) as playground:
        print(f"The playground is at {playground.url} until you press Ctrl-C.", file=sys.stderr)
        while True:
            time.sleep(1)
