"""The errors that a user can cause.

Each message is one line that names the cause and gives a hint. It writes an option in backticks under its
Python name, such as `max_words`, which the command line converts to the flag.
"""


class WordganError(Exception):
    """Invalid input, as opposed to a bug in the program."""


class NotEnoughLinesError(WordganError):
    """A model generated fewer new lines than were requested. `lines` holds those that it did generate."""

    def __init__(self, message: str, lines: list[str] | None = None) -> None:
        super().__init__(message)
        self.lines = lines or []


class BaseModelUnavailableError(WordganError):
    """The base model of the method `pretrained` cannot be downloaded or loaded."""


def summarize_error(error: BaseException) -> str:
    """Return the first line of a library's error message without its full stop, or else the error's type."""
    return str(error).strip().partition("\n")[0].rstrip(". ") or type(error).__name__
