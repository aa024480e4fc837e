"""Removal of the parts of a Markdown document that are not text."""

import re
from collections import Counter
from collections.abc import Iterator

lazy from markdown_it import MarkdownIt

# YAML or TOML. Requiring a key distinguishes it from text between two horizontal rules.
FRONT_MATTER = re.compile(
    r"\A\s*(---|\+\+\+)[ \t]*\n(?=(?:#.*\n|\n)*[\w\"-]+ ?[:=]\s|\1)(?s:.*?)^(?:\1|\.\.\.)[ \t]*$\n?",
    re.MULTILINE,
)

_RULE = re.compile(r"[\s>]*[-=|:][-=|:\s]*")


def parse_markdown(text: str, skip_counts: Counter[str]) -> Iterator[str]:
    """Yield the lines of `text` outside front matter, fenced code, HTML comments and rules."""
    if front_matter := FRONT_MATTER.match(text):
        skip_counts["front matter"] += len(front_matter[0].splitlines())
        text = text[front_matter.end() :]
    lines = text.removesuffix("\n").split("\n")
    skip_reasons: dict[int, str] = {}
    for token in MarkdownIt("commonmark").disable("inline").parse(text):
        start, end = token.map or (0, 0)
        if token.type == "fence":
            # An unclosed fence extends to the end of the document, but is more likely a stray marker.
            is_closed = token.markup in lines[end - 1] and end - start > 1
            skip_reasons |= dict.fromkeys(range(start, end if is_closed else start + 1), "code block")
        elif token.type == "html_block" and re.fullmatch(r"(?s)\s*<!--.*-->\s*", token.content):
            skip_reasons |= dict.fromkeys(range(start, end), "comment")
        elif token.type == "hr":
            skip_reasons[start] = "rule"
    for index, line in enumerate(lines):
        if reason := skip_reasons.get(index, "rule" if _RULE.fullmatch(line) else None):
            skip_counts[reason] += 1
        else:
            yield line
