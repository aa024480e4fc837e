"""Detection of a file's format from its extension and its first lines."""

import re
from collections import Counter
from pathlib import Path

from wordgan.errors import WordganError
from wordgan.io.delimited import is_delimited
from wordgan.io.intents import FASTTEXT_LABEL, RASA_MARKDOWN_INTENT
from wordgan.io.markdown import FRONT_MATTER
from wordgan.io.options import InputFormat, ReadOptions

FORMATS_BY_EXTENSION: dict[str, InputFormat] = {
    ".txt": "text",
    ".text": "text",
    ".md": "markdown",
    ".markdown": "markdown",
    ".mdx": "markdown",
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "json",
    ".yml": "yaml",
    ".yaml": "yaml",
    ".srt": "subtitles",
    ".vtt": "subtitles",
    ".ass": "subtitles",
    ".ssa": "subtitles",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".xlsx": "xlsx",
    ".xlsm": "xlsx",
}
_ARCHIVE_EXTENSIONS = [".zip", ".tar", ".tgz", ".bz2", ".xz", ".zst", ".7z", ".rar"]
_DOCUMENT_EXTENSIONS = frozenset(
    """.pdf .doc .docx .odt .rtf .epub .html .htm .xls .ods .numbers""".split()  # noqa: SIM905
)
_XML_EXTENSIONS = [".xml", ".xhtml", ".rss", ".atom", ".svg", ".tmx", ".xlf", ".xliff", ".ttml"]
# Extensions that are also language codes, as in train.cs and train.pl, are left to the test on content.
_CODE_EXTENSIONS = frozenset(
    """.py .pyi .ipynb .js .mjs .jsx .ts .tsx .java .kt .scala .c .h .cc .cpp .hpp .go .rs .rb
    .php .swift .sh .bash .zsh .ps1 .bat .sql .r .lua .jl .hs .dart .vue .css .scss .toml
    .ini""".split()  # noqa: SIM905
)

_JSON_START = re.compile(
    r'\s*(?:\{\s*"[^"\n]*"\s*:|'
    r'\[\s*(?:\[\s*)?(?:\{\s*"|"(?:[^"\\\n]|\\.)*"\s*(?:,|\]\s*(?:[\],\[]|\Z))))'
)
_SUBTITLES_START = re.compile(r"\s*(?:WEBVTT\b|\[Script Info\]|(?:\d+\s*\n)?[\d:]{5,}[,.]\d+ *--> *\d)")
_XML_DECLARATION = re.compile(r"\s*<(?:\?xml|!doctype|html)\b", re.IGNORECASE)
# <s> marks sentence boundaries in plain-text corpora.
_XML_ROOT = re.compile(r"\s*(?:<!--(?s:.*?)-->\s*)?<(?!s>)([A-Za-z][\w:.-]*)(?:\s[^<>]*)?>")
_CODE_PATTERNS = {
    "block": r".*[\w)>] ?\{$|[\])}]+[;,)]*$|(?:end|fi|done|esac|else:?|try:)$|.*; (?:then|do)$",
    "call": r".*\w\((?:.*\))?\)*[;:,{]?$",
    "assignment": r"(?:[\w$*<>\[\].,:]+ ){0,3}[\w$.\[\]\"']+ ?(?:[-+*|:]?=|<-) ?[^\s=]",
    "statement": r".*[_=()\[\]*$].*;$|return\b.{0,40};$|[a-z-]+: \S.*;$",
    "import": r"#(include|define|pragma|if|ifn?def|endif)\b"
    r"|(?:import|package|using|use|require) [\w.:\"'/*]+( as \w+)?;?$"
    r"|from \S+ import |(import|export) .* from [\"']",
    "definition": r"(?:def|class|fn|func|function|module|sub|struct) [\w.]+(?:[(:<]| [{<]|$)|@[\w.]+$",
    "control": r"(?:if|elif|for|while|with|except) .*[_=.(].*:$|(?:return|raise|yield) \S*[_.(\[]\w",
    "argument": r"(?:[\w\"']+: )?\S*[_\"'=]\S*,$",
    "query": r"(?:SELECT|FROM|WHERE|INSERT INTO|CREATE TABLE|(GROUP|ORDER) BY|(LEFT )?JOIN|VALUES) .*[a-z*]",
}
_COMMENT = re.compile(r"#(?!include|define|pragma|if|endif)|//|--")
_BLOCK_COMMENT = re.compile(r'(?s)""".*?"""|/\*.*?\*/|\n=head.*?\n=cut')
_MIN_CODE_FRACTION = 0.4
_TEXT_HINT = "or pass `input_format='text'` to read its lines as they are."


def get_extension(path: Path) -> str:
    """Return the lower-case extension of `path`, ignoring a final .gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def get_format_from_extension(path: Path) -> InputFormat:
    """Return the format for the extension of `path`, or "text". Raise `WordganError` if it is unsupported."""
    extension = get_extension(path)
    if extension in _ARCHIVE_EXTENSIONS:
        raise WordganError(f"{path} is an archive, and only gzip is read directly. Unpack it first.")
    if extension in _DOCUMENT_EXTENSIONS:
        raise WordganError(
            f"{path} is a {extension} file, which is not supported. Save it as text, CSV or xlsx."
        )
    if extension in _XML_EXTENSIONS:
        raise _create_xml_error(str(path))
    if extension in _CODE_EXTENSIONS:
        raise _create_code_error(str(path))
    return FORMATS_BY_EXTENSION.get(extension, "text")


def detect_format(name: str, sample: list[str], default: InputFormat, options: ReadOptions) -> InputFormat:
    """Return the format of a text file from its first lines, given the `default` for its extension.

    Raise `WordganError` for XML and source code.
    """
    text = "\n".join(sample)
    lines = [line.strip() for line in sample if line.strip()]
    if _XML_DECLARATION.match(text):
        raise _create_xml_error(name)
    if default in ("text", "csv", "tsv"):
        if _JSON_START.match(text):
            return "json"
        if 2 * sum(1 for line in lines if FASTTEXT_LABEL.search(line)) > len(lines):
            return "fasttext"
    if default != "text":
        return default
    if _SUBTITLES_START.match(text):
        return "subtitles"
    if re.search(r"(?m)^nlu:\s*(?:#.*\s*)*- +\w+:", text):
        return "yaml"
    if _is_markdown(text):
        return "markdown"
    if _is_xml(text, lines):
        raise _create_xml_error(name)
    if is_delimited(sample, options):
        return "csv"
    if text.startswith(("#!/", "<?php")) or _is_source_code(lines):
        raise _create_code_error(name)
    return "text"


def _is_markdown(text: str) -> bool:
    has_heading_and_fence = re.search(r"(?m)^#{1,6} \w", text) and len(re.findall(r"(?m)^```", text)) > 1
    return bool(
        has_heading_and_fence
        or FRONT_MATTER.match(text)
        or RASA_MARKDOWN_INTENT.match(text.lstrip())
        or re.search(r"(?m)^\|(?: ?:?-{3,}:? ?\|){2,}$", text)
    )


def _is_xml(text: str, lines: list[str]) -> bool:
    """Return whether `text` starts with an element, and is enclosed in it or consists of tagged lines."""
    root = _XML_ROOT.match(text)
    if not root or ("</" not in text and "/>" not in text):
        return False
    tagged_count = sum(1 for line in lines if line.startswith("<") and line.endswith(">"))
    closing_tag = f"</{root[1]}>"
    return closing_tag in lines or 2 * tagged_count > len(lines)


def _is_source_code(lines: list[str]) -> bool:
    """Return whether many `lines` have the syntax of code. One pattern alone also fits some lists."""
    text = _BLOCK_COMMENT.sub("", "\n".join(lines))
    statements = [line[:200] for line in text.split("\n")[:300] if line and not _COMMENT.match(line)]
    kinds = Counter(
        next((kind for kind, pattern in _CODE_PATTERNS.items() if re.match(pattern, line)), None)
        for line in statements
    )
    del kinds[None]
    return len(kinds) > 1 and kinds.total() >= max(3, _MIN_CODE_FRACTION * len(statements))


def _create_xml_error(name: str) -> WordganError:
    return WordganError(f"{name} is XML or HTML, which is not supported. Extract its texts, {_TEXT_HINT}")


def _create_code_error(name: str) -> WordganError:
    return WordganError(f"{name} is source code, which is not supported. Pass a file of text, {_TEXT_HINT}")
