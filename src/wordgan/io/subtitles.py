"""The spoken text of SRT, WebVTT and SubStation Alpha subtitles."""

import html
import re
from collections import Counter
from collections.abc import Iterator

import pysubs2

from wordgan.errors import WordganError, summarize_error

_INLINE_TIMESTAMP = re.compile(r"<[\d:]+\.\d+>")
_SPEAKER_DASH = re.compile(r"^[-–—](?![-\d])\s*")
# pysubs2 takes a number at the end of a cue for the next cue's index, so every cue needs one after it.
_CUE_INDEX = "\n\n0\n"


def parse_subtitles(name: str, text: str, skip_counts: Counter[str]) -> Iterator[str]:
    """Yield the text of each cue without markup, or of each speaker's turn where dashes mark several."""
    # Automatic captions, which time each word, scroll: a cue repeats the last line of the previous one.
    is_scrolling = bool(_INLINE_TIMESTAMP.search(text))
    previous_line = None
    for event in _parse_events(name, text):
        turns: list[str] = []
        for line in filter(None, map(str.strip, html.unescape(event.plaintext).split("\n"))):
            if is_scrolling and line == previous_line:
                skip_counts["repeated caption"] += 1
            elif turns and not _SPEAKER_DASH.match(line):
                turns[-1] += " " + line
            else:
                turns.append(_SPEAKER_DASH.sub("", line))
            previous_line = line
        yield from turns


def _parse_events(name: str, text: str) -> list[pysubs2.SSAEvent]:
    if text.lstrip().startswith("[Script Info]"):
        subtitle_format = None
    elif text.lstrip().startswith("WEBVTT"):
        subtitle_format = "vtt"
        # pysubs2 would take notes, styles and cue identifiers for text of the previous cue.
        blocks = (block for block in text.split("\n\n") if not re.match(r"\s*(NOTE|STYLE|REGION)\s", block))
        cues = (match[0] for block in blocks if (match := re.search(r"(?m)^.*-->(?s:.*)", block)))
        text = _INLINE_TIMESTAMP.sub("", "".join(cue + _CUE_INDEX for cue in cues))
    else:
        subtitle_format = "srt"
        text += _CUE_INDEX
    try:
        events = pysubs2.SSAFile.from_string(text, format_=subtitle_format)
    except (pysubs2.Pysubs2Error, ValueError) as error:
        raise WordganError(f"{name} is not a valid subtitle file: {summarize_error(error)}.") from error
    return [event for event in events if event.is_text]
