"""Library messages on standard error, with Python option names converted to flags."""

import logging
import re
import sys

_OPTION = re.compile(r"`([a-z][a-z_]*)(?:=([^`]+))?`")
_IRREGULAR_FLAGS = {"n": "-n", "settings": "--set", "width": "--beam", "parts": "`parts`"}


class MessageHandler(logging.Handler):
    """Prints log records. It looks up standard error each time, because a progress bar replaces it."""

    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        print(prefix + convert_option_names(record.getMessage()), file=sys.stderr)


def convert_option_names(message: str) -> str:
    """Return `message` with each backticked option as a flag: `split='lines'` becomes --split lines."""
    return _OPTION.sub(_format_flag, message)


def _format_flag(match: re.Match[str]) -> str:
    name, value = match.groups()
    flag = _IRREGULAR_FLAGS.get(name, "--" + name.replace("_", "-"))
    if value is None or value == "True":
        return flag
    if value == "False":
        return flag.replace("--", "--no-")
    return f"{flag} {value.strip('\'"')}"
