import random
import textwrap
from collections import Counter

import pytest

from wordgan.io.prose import is_hard_wrapped
from wordgan.io.records import ReadOptions, RecordReader, read_texts

WORDS = ["the", "miller", "walked", "slowly", "past", "a", "well-kept", "garden", "and", "sang"]
rng = random.Random(0)
PHRASES = [" ".join(rng.choices(WORDS, k=rng.randint(8, 25))) + " home" for _ in range(60)]
SENTENCES = [phrase.capitalize() + "." for phrase in PHRASES]
SPLIT = ReadOptions(split="sentences")


def wrap_prose(width=70, separator="\n\n", paragraph_size=4):
    return separator.join(
        textwrap.fill(" ".join(SENTENCES[n : n + paragraph_size]), width)
        for n in range(0, 60, paragraph_size)
    )


def build_book(body):
    return (
        "The Project Gutenberg eBook of Mills\n\nTitle: Mills\n\n"
        "*** START OF THE PROJECT GUTENBERG EBOOK MILLS ***\n\nProduced by some\nvolunteers\n\n"
        f"{body}\n\n*** END OF THE PROJECT GUTENBERG EBOOK MILLS ***\n\nThe terms of use follow.\n"
    )


@pytest.fixture
def read(tmp_path):
    def read(content, options=None, skip_counts=None):
        (tmp_path / "a.txt").write_text(content, encoding="utf-8")
        reader = RecordReader(
            options or ReadOptions(), skip_counts=Counter() if skip_counts is None else skip_counts
        )
        return [record.text for record in reader.read(tmp_path / "a.txt")]

    return read


@pytest.mark.parametrize(
    "layout", [{}, {"width": 40}, {"width": 100}, {"separator": "\n"}, {"paragraph_size": 1}]
)
def test_wrapped_prose_is_split_with_warning(read, caplog, layout):
    assert read(wrap_prose(**layout), SPLIT) == SENTENCES
    assert not caplog.text
    assert read(wrap_prose(**layout)) == SENTENCES
    assert "hard-wrapped" in caplog.text and "`split='lines'`" in caplog.text


def test_wrapped_prose_in_list_is_joined():
    assert list(read_texts(wrap_prose().splitlines())) == SENTENCES


def test_split_lines_keeps_wrapped_lines(read):
    assert read(wrap_prose(), ReadOptions(split="lines")) == [
        line for line in wrap_prose().splitlines() if line
    ]


def test_one_line_paragraphs_are_split_only_on_request(read):
    assert len(read(wrap_prose(width=10_000, separator="\n"))) == 15
    assert read(wrap_prose(width=10_000, separator="\n"), SPLIT) == SENTENCES


def test_separate_texts_are_not_joined(read):
    assert list(read_texts(["no stop", "nor here. But here."], SPLIT)) == [
        "no stop",
        "nor here.",
        "But here.",
    ]
    assert read(f"Good value\n{SENTENCES[0]}\n", SPLIT) == ["Good value", SENTENCES[0]]


def test_chinese_is_joined_without_spaces(read):
    sentences = ["今天的天气很好，我们一起去公园散步。", "他买了三本书和一支笔。"] * 20
    assert read(textwrap.fill("".join(sentences), 32)) == sentences


@pytest.mark.parametrize(
    "lines",
    [
        SENTENCES,
        PHRASES,
        [phrase[:60] for phrase in PHRASES],
        [phrase[:40].capitalize() + ",.;"[n % 3] for n, phrase in enumerate(PHRASES)],
        [f"{sentence[:30]}. {sentence}"[:80] for sentence in SENTENCES],
        ["春风吹绿江南岸，明月照人归故乡。山高水远路漫漫，何日再见少年郎。"] * 50,
        WORDS * 9,
        [f"{phrase[:15].strip()}. I {phrase[16:50]}" for phrase in PHRASES],
        [f"{phrase[:15].strip()}. {phrase[16:50]}" for phrase in PHRASES],
        [f"{phrase[:15].strip()}? {phrase[16 : 50 + n % 3]}" for n, phrase in enumerate(PHRASES)] + ["ok?"],
        [f"{phrase[:8].strip()}. I {phrase[: 25 + n % 30]}" for n, phrase in enumerate(PHRASES)],
    ],
    ids=[
        "sentences",
        "captions",
        "even captions",
        "verse",
        "cut-off posts",
        "poems",
        "words",
        "unterminated",
        "chat",
        "questions",
        "queries",
    ],
)
def test_is_hard_wrapped_rejects_lists_of_texts(lines):
    assert not is_hard_wrapped(lines)


def test_gutenberg_header_licence_and_headings_are_skipped(read):
    skip_counts = Counter()
    body = f"MILLS\n\nCHAPTER I. The Road\n\n{wrap_prose()}\n\n* * * * *\n\nChapter 2\nPart one of it failed."
    assert read(build_book(body) * 2, SPLIT, skip_counts) == [*SENTENCES, "Part one of it failed."] * 2
    assert skip_counts == {"Project Gutenberg header or licence": 14, "heading": 8}


def test_gutenberg_verse_keeps_its_lines(read):
    assert read(build_book("A line of verse,\nAnd then one more")) == [
        "A line of verse,",
        "And then one more",
    ]


def test_prose_on_one_line_is_split_if_it_is_the_whole_corpus(read, tmp_path):
    line = " ".join(SENTENCES)
    assert read(line) == SENTENCES
    (tmp_path / "b.txt").write_text(line)
    assert list(read_texts(tmp_path)) == [line, line]
