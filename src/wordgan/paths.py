"""Expansion of user-supplied paths."""

import os
from pathlib import Path


def expand_path(path: str | os.PathLike[str]) -> Path:
    """Return `path` with a leading ~ or ~user expanded. As in a shell, an unknown ~user is left unchanged."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path.expanduser raises for an unknown user)
