"""The table that all tabular formats are parsed to, and tests on its cells and column names."""

import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import median_low
from typing import Any

import regex

ITEM_SEPARATOR = "\x1e"  # between the items of a cell that was a list
UNDECODABLE = "\ufffe"  # a cell of bytes that are not UTF-8

TEXT_COLUMN_NAMES = frozenset({"text", "texts", "sentence", "sentences"})
_COLUMN_WORDS = frozenset(
    """text sentence line body content message msg comment review tweet post caption title
    headline summary description desc abstract query question answer prompt response reply
    completion instruction input output utterance phrase quote feedback note subject
    transcript paragraph document name word lyric poem verse label category class intent tag
    topic sentiment type target source rating score id index date time timestamp author user
    customer language translation example full first last texte phrase commentaire avis nom
    texto frase comentario nombre nome testo tekst satz kommentar kategorie catégorie
    categoría categoria frage antwort текст имя 文本 内容 标签 评论 テキスト 本文
    作者 标题 问题 答案 类别 句子""".split()  # noqa: SIM905
)
_WORD_START = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=SA}]{2}|(?<!\S)\W?\p{L}")
_WORD_BOUNDARY = regex.compile(r"[\s_.-]+|(?<=\p{Ll})(?=\p{Lu})")


@dataclass(frozen=True)
class Table:
    """Named columns and a stream of rows. Each row has one string per column."""

    name: str
    columns: list[str]
    rows: Iterator[list[str]]
    implied_columns: Mapping[str, str] = field(default_factory=dict)  # role -> column, fixed by the format
    integer_columns: frozenset[str] = frozenset()  # columns whose values were typed as integers
    is_grid: bool = False  # whether the format leaves open if the first row is a header
    has_header: bool = True  # If not, `columns` are numbers.
    # The nested, typed objects that `rows` are flattened from. Consuming either iterator advances both.
    objects: Iterator[Mapping[Any, Any]] | None = None


def normalize_column_name(name: str) -> str:
    """Return a key that is equal for names that differ only in case, spacing and underscores."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def is_common_column_name(cell: str) -> bool:
    """Return whether `cell` is a usual column name, such as "Review", "Customer name" or "tweet_text2"."""
    cell = cell.strip()
    if not regex.fullmatch(r"\p{L}[\p{L}\p{M} _.-]{0,40}(?<!\.)\d?", cell):
        return False
    words = [word.casefold() for word in _WORD_BOUNDARY.split(cell.rstrip("0123456789")) if word]
    matches = [word in _COLUMN_WORDS or word.removesuffix("s") in _COLUMN_WORDS for word in words]
    # Outside snake case and camel case, one match is not enough: "wrong name" and "first-rate" are texts.
    return all(matches) if regex.search(r"[ .-]", cell) else any(matches)


def count_words(cell: str) -> int:
    """Estimate the words in the first 200 characters. In scripts without spaces, two characters are one."""
    return len(_WORD_START.findall(cell[:200]))


def is_numeric(cell: str) -> bool:
    """Return whether `cell` is a number, an amount, a date or a time."""
    return bool(regex.fullmatch(r"(?:[^\p{L}\d]*\d[TZe]?)++[^\p{L}]*", cell[:200]))


def are_sentences(cells: Sequence[str]) -> bool:
    """Return whether most of the non-blank `cells` have three or more words."""
    # Timestamps such as "Mon Apr 06 22:19:45 PDT 2009" have three words too.
    counts = [
        count_words(cell) - 2 if regex.search(r"\d:\d\d", cell[:40]) else count_words(cell) for cell in cells
    ]
    return bool(counts) and median_low(counts) >= 3


def are_categories(cells: Sequence[str]) -> bool:
    """Return whether the values of `cells` occur twice or more on average, as labels do."""
    return bool(cells) and 2 * len(set(cells)) <= len(cells)


def drop_blank_cells(cells: Iterable[str]) -> list[str]:
    """Return the non-blank `cells`, stripped."""
    return [stripped for cell in cells if (stripped := cell.strip())]


def format_cells(cells: Sequence[str]) -> str:
    """Return a quoted and truncated list of `cells` for a message."""
    stripped = (cell.strip() for cell in cells[:20])
    quoted = ", ".join(repr(cell if len(cell) <= 60 else cell[:57] + "...") for cell in stripped)
    return quoted + (", ..." if len(cells) > 20 else "")
