"""Dispatch of a file to the parser for its format."""

from collections import Counter
from itertools import chain
from pathlib import Path

from wordgan.errors import WordganError
from wordgan.io import intents, streams
from wordgan.io.delimited import parse_delimited
from wordgan.io.documents import parse_json, parse_yaml
from wordgan.io.formats import detect_format, get_format_from_extension
from wordgan.io.headers import parse_grid
from wordgan.io.markdown import parse_markdown
from wordgan.io.options import InputFormat, ReadOptions
from wordgan.io.sources import TextLines
from wordgan.io.tables import Table
lazy from wordgan.io.arrow import read_parquet
lazy from wordgan.io.subtitles import parse_subtitles
lazy from wordgan.io.workbook import read_worksheet


def open_file(
    path: Path, options: ReadOptions, skip_counts: Counter[str]
) -> tuple[InputFormat, Table | TextLines]:
    """Return the format of the file at `path`, and its content as a table or as lines of text."""
    name = streams.get_display_name(path)
    input_format = options.input_format or get_format_from_extension(path)
    if input_format in ("parquet", "xlsx"):
        if path == streams.STANDARD_INPUT or path.suffix.lower() == ".gz":
            raise WordganError(
                f"{name}: {input_format} can't be read from a pipe or gzip. Pass the file itself."
            )
        if input_format == "parquet":
            return input_format, read_parquet(path)
        return input_format, parse_grid(name, read_worksheet(path, options.sheet), options, skip_counts)

    blocks = streams.read_blocks(path, options.encoding)
    first_block = next(blocks, "")
    blocks = chain([first_block], blocks)
    if options.input_format is None:
        sample = first_block.split("\n", streams.SAMPLE_SIZE)[: streams.SAMPLE_SIZE]
        input_format = detect_format(name, sample, input_format, options)

    lines = streams.split_lines(name, blocks)
    content: Table | TextLines
    match input_format:
        case "csv" | "tsv":
            content = parse_grid(name, parse_delimited(name, lines, options), options, skip_counts)
        case "json" | "jsonl":
            content = parse_json(name, blocks, input_format == "jsonl", options, skip_counts)
        case "yaml":
            content = parse_yaml(name, streams.join_blocks(name, blocks), options, skip_counts)
        case "fasttext":
            content = intents.parse_fasttext(name, lines)
        case "subtitles":
            content = TextLines(name, parse_subtitles(name, streams.join_blocks(name, blocks), skip_counts))
        case "markdown":
            text = streams.join_blocks(name, blocks)
            if any(map(intents.RASA_MARKDOWN_INTENT.match, text.split("\n"))):
                content = intents.parse_rasa_markdown(name, text, skip_counts)
            else:
                content = TextLines(name, parse_markdown(text, skip_counts))
        case _:
            content = TextLines(name, lines)
    return input_format, content
