"""Running prose: detection of hard wrapping, joining of lines, and removal of headings and boilerplate."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise

import regex

from wordgan.io.streams import peek_sample

logger = logging.getLogger(__name__)

_MAX_WRAP_WIDTH = 200  # characters
_MAX_PARAGRAPH_LINES = 500  # Prose without blank lines is divided, so that it streams.

_TERMINATOR = r"[.!?…。！？।؟][\p{Pf}\p{Pe}\"'_*]*"
_SENTENCE_END = regex.compile(_TERMINATOR + r"(?:\s»)?$")
_SENTENCE_BOUNDARY = regex.compile(rf"\w\s?{_TERMINATOR}\s+\W?[\p{{Lu}}\p{{Lo}}]|[。！？]\w")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\u3000-\u303f\uff00-\uff65]")
_BOOK_START = regex.compile(r"\W*START OF (THE|THIS) PROJECT GUTENBERG|\*END\*.*SMALL PRINT", regex.I)
_BOOK_END = regex.compile(r"\W*END OF (THE |THIS )?PROJECT GUTENBERG", regex.I)
_CREDIT = regex.compile(r"(Produced|E-?text prepared|Transcribed|This e-?\w+ was \w+) (by|from)\b", regex.I)
_CHAPTER = regex.compile(
    r"""(?i:chapter|chapitre|kapitel|cap[ií]tulo|capitolo|hoofdstuk|глава|book|livre|part|partie|volume|vol\.
           |act|scene|stave|letter|section)
        \s+(?:\d+|[IVXLC]+|[ivxlc]+|(?i:the\s)?(?i:one|two|three|four|five|six|seven|eight|nine|ten|eleven
           |twelve|\w+teen|(?:twen|thir|for|fif|six)ty(?:-\w+)?|first|second|third|\w+th|last|premier))
        (?:\s*[.:—–-].{0,70}|\s+\P{Ll}{1,70})?
      | 第[\d〇零一二三四五六七八九十百千]+[章回卷](?:\s.{0,40})?
      | \#{1,6}\s.{1,100}""",
    regex.VERBOSE,
)
_ORNAMENT = regex.compile(r"[\W_]+|[IVXLC]+\.?|\d+\.?|\[Illustration[^\]]*\]")


def segment_lines(
    name: str,
    lines: Iterable[str],
    split: str | None,
    skip_counts: Counter[str],
    *,
    is_file: bool,
    is_whole_corpus: bool,
) -> tuple[Iterable[str], bool]:
    """Return the lines or paragraphs of plain text, and whether to split them into sentences."""
    sample, lines = peek_sample(_strip_gutenberg(lines, skip_counts))
    if split == "lines":
        return lines, False
    is_wrapped = is_hard_wrapped(sample)
    if split is None:
        if not is_wrapped and not (is_whole_corpus and _is_unwrapped_prose(sample)):
            return lines, False
        logger.warning(
            f"{name} looks like {'hard-wrapped' if is_wrapped else 'running'} prose, so it is read with "
            "`split='sentences'`. Pass `split='lines'` to keep its lines."
        )
    return _iterate_paragraphs(lines, skip_counts) if is_wrapped or is_file else lines, True


def is_hard_wrapped(sample: list[str]) -> bool:
    """Return whether lines were broken to fit a width, as opposed to holding one text each.

    Many lines must continue in the next, nearly all of those must reach the margin, and sentences must end
    elsewhere than at plain line breaks. Captions and chat messages fail the last two tests, verse the first.
    """
    lines = [line.strip() for line in sample]
    width = _estimate_wrap_width(lines)
    if not 20 <= width <= _MAX_WRAP_WIDTH:
        return False
    continued_lengths = []  # of each line that the next continues, with the word that did not fit
    boundary_count = 0
    has_final_terminator = any(map(_SENTENCE_END.search, lines))
    for line, next_line in pairwise([*lines, ""]):
        ends_sentence = _SENTENCE_END.search(line)
        if _SENTENCE_BOUNDARY.search(line) or (ends_sentence and not next_line):
            boundary_count += 1
        if line and next_line and not ends_sentence and not next_line[0].isupper():
            word_length = 1 if _UNSPACED.match(next_line) else len(next_line.split()[0])
            continued_lengths.append(len(line) + 1 + word_length)
    full_count = sum(1 for length in continued_lengths if length > 0.9 * width)
    short_count = sum(1 for length in continued_lengths if length < 0.8 * width)
    return (
        has_final_terminator
        and full_count >= max(3, 0.3 * sum(1 for line in lines if line))
        and short_count <= 0.15 * len(continued_lengths)
        and boundary_count >= max(2, 0.1 * full_count)
    )


def _is_unwrapped_prose(sample: list[str]) -> bool:
    """Return whether a file has too few lines to be a corpus, and they have many sentences each."""
    lines = list(filter(str.strip, sample))
    return 0 < len(lines) < 10 and sum(len(_SENTENCE_BOUNDARY.findall(line)) for line in lines) >= 8 * len(
        lines
    )


def _strip_gutenberg(lines: Iterable[str], skip_counts: Counter[str]) -> Iterator[str]:
    """Return `lines` without the header, credit and licence of any Project Gutenberg books."""
    sample, lines = peek_sample(lines)
    return _iterate_book_lines(lines, skip_counts) if any(map(_BOOK_START.match, sample)) else lines


def _iterate_book_lines(lines: Iterator[str], skip_counts: Counter[str]) -> Iterator[str]:
    state = "outside"
    for line in lines:
        is_blank = not line.strip()
        if _BOOK_START.match(line):
            state = "opening"
        elif _BOOK_END.match(line):
            state = "outside"
        elif state == "opening" and not is_blank:
            state = "credit" if _CREDIT.match(line.strip()) else "book"
        elif state == "credit" and is_blank:
            state = "book"
        if state == "book":
            yield line
        elif not is_blank:
            skip_counts["Project Gutenberg header or licence"] += 1


def _iterate_paragraphs(lines: Iterable[str], skip_counts: Counter[str]) -> Iterator[str]:
    """Join `lines` into paragraphs, and skip headings. Blank lines are layout here, and are not counted."""
    sample, lines = peek_sample(map(str.strip, lines))
    is_wrapped = is_hard_wrapped(sample)
    for paragraph in _group_lines(lines, _estimate_wrap_width(sample)):
        text = _join_lines(paragraph)
        is_title = is_wrapped and len(paragraph) == 1 and _is_title(text)
        if is_title or _CHAPTER.fullmatch(text) or _ORNAMENT.fullmatch(text):
            skip_counts["heading"] += 1
        else:
            yield text


def _group_lines(lines: Iterator[str], width: int) -> Iterator[list[str]]:
    paragraph: list[str] = []
    for line in lines:
        if paragraph and (not line or _is_paragraph_start(paragraph, line, width)):
            yield paragraph
            paragraph = []
        if line:
            paragraph.append(line)
    if paragraph:
        yield paragraph


def _is_paragraph_start(paragraph: list[str], line: str, width: int) -> bool:
    """Return whether `line` starts a new paragraph, although no blank line follows `paragraph`."""
    previous_line = paragraph[-1]
    if len(previous_line) > _MAX_WRAP_WIDTH or len(paragraph) >= 2 * _MAX_PARAGRAPH_LINES:
        return True
    if line[0].islower():
        return False
    if len(previous_line) < 0.5 * min(width, _MAX_WRAP_WIDTH):
        return True
    if len(paragraph) == 1 and _CHAPTER.fullmatch(previous_line):
        return True
    is_due = len(paragraph) >= _MAX_PARAGRAPH_LINES or _CHAPTER.fullmatch(line)
    return bool(is_due and _SENTENCE_END.search(previous_line))


def _join_lines(lines: list[str]) -> str:
    parts = lines[:1]
    for previous_line, line in pairwise(lines):
        is_hyphenated = previous_line.endswith("-") and previous_line[-2:-1].isalpha()
        is_unspaced = _UNSPACED.match(previous_line[-1]) and _UNSPACED.match(line)
        parts.append(line if is_hyphenated or is_unspaced else " " + line)
    return "".join(parts)


def _estimate_wrap_width(lines: list[str]) -> int:
    """Return the 90th percentile of the lengths of the non-empty `lines`."""
    lengths = sorted(len(line) for line in lines if line)
    return lengths[len(lengths) * 9 // 10] if lengths else 0


def _is_title(line: str) -> bool:
    """Return whether an isolated `line` is short, and either unpunctuated or in capitals."""
    is_upper_case = line.isupper() and line[0].isalnum() and line[-1] == "."
    return len(line) < 60 and (line[-1].isalnum() or is_upper_case)
