import pytest

from wordgan.errors import WordganError
from wordgan.io.records import Record

RASA_YAML = """\
version: "3.1"
nlu:
# bookings
- intent: book
  examples: |
    - a table for [two](count:2) at [eight]{"entity": "time"}

    - go to [Rome][{"entity": "city"}, {"entity": "goal"}] [sic]
- regex: code
  examples: |
    - \\d{4}
- intent: no
  examples:
  - text: |
      not today
    metadata: {mood: low}
  - no
responses:
  utter_hi:
  - text: Hello
"""
RASA_MARKDOWN = """\
## intent:book
- a table for [two](count:2) at [eight](time) <!-- checked -->
* go to [Rome](city) [sic]

## synonym:two
- a couple

## intent: no
- not today
- no
"""
SRT = """\
1
00:00:01,000 --> 00:00:02,000
{\\an8}<font color="red">Fish &amp; chips</font>
<i>for two.</i>

2
00:00:03,000 --> 00:00:04,000
- Which year?
- Guess.

3
00:00:05,000 --> 00:00:06,000
It was
1984
"""
VTT = """\
WEBVTT - a title
Kind: captions

STYLE
::cue { color: red }

opening
00:01.000 --> 00:02.000 align:start
<v Ann>Fish &amp; chips
<c.loud>for two.</c></v>

NOTE check
this part

2
00:03.000 --> 00:04.000
- Which year?
- Guess.

the last cue
00:00:05.000 --> 00:00:06.000
It was
1984
"""
MARKDOWN = """\
---
title: Notes
tags: [a]
---
First line.
```python
x = 1

print(x)
```
- An item

  ~~~
  nested code
  ~~~
<!-- hidden
note -->
***
| a | b |
|:--|--:|
Last line.
"""
CODE_SAMPLES = {
    "python": "import os\n\ndef get_size(path):\n    size = os.stat(path)\n    return size\n",
    "c": '#include <stdio.h>\nint main(void) {\n  printf("hi");\n  return 0;\n}\n',
    "javascript": "const a = 1;\nfunction add(b) {\n  return a + b;\n}\nconsole.log(add(2));\n",
    "java": "package app;\npublic class A {\n  private int count = 0;\n}\n",
    "go": 'package main\n\nimport "fmt"\n\nfunc main() {\n\tfmt.Println("hi")\n}\n',
    "rust": 'use std::io;\nfn main() {\n    let x = 5;\n    println!("{x}");\n}\n',
    "ruby": "require 'json'\nclass Shop\n  def open\n    @open = true\n  end\nend\n",
    "shell": "#!/bin/sh\necho hello\n",
    "sql": "CREATE TABLE a (\n  id int\n);\nSELECT id\nFROM a\nWHERE id = 1;\n",
    "css": "body {\n  color: red;\n  margin: 0;\n}\n",
}


@pytest.mark.parametrize(
    ("name", "content"), [("a.yml", RASA_YAML), ("a.txt", RASA_YAML), ("a.md", RASA_MARKDOWN)], ids=range(3)
)
def test_rasa_gives_texts_and_intents(read_file, name, content):
    records, reader = read_file(name, content, label_column="intent")
    assert records == [
        Record("a table for two at eight", "book"),
        Record("go to Rome [sic]", "book"),
        Record("not today", "no"),
        Record("no", "no"),
    ]
    assert reader.skip_counts == {"not an intent example": 1}


@pytest.mark.parametrize("name", ["a.txt", "a.train", "a.csv"])
def test_fasttext_gives_texts_and_first_labels(read_file, name):
    content = "__label__a __label__b one, two\n__label__2 , three\nfour\t__label__c\n"
    assert read_file(name, content)[0] == [Record("one, two"), Record("three"), Record("four")]
    assert [record.label for record in read_file(name, content, label_column="label")[0]] == ["a", "2", "c"]


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.srt", SRT), ("a.txt", "\ufeff" + SRT.replace("\n", "\r\n")), ("a.vtt", VTT), ("a.txt", VTT)],
    ids=range(4),
)
def test_subtitles_give_spoken_text(read_file_texts, name, content):
    assert read_file_texts(name, content) == ["Fish & chips for two.", "Which year?", "Guess.", "It was 1984"]


def test_scrolling_captions_are_not_repeated(read_file_texts):
    content = (
        "WEBVTT\n\n00:01.000 --> 00:02.000\n \nso<00:01.200><c> we</c><00:01.500><c> left</c>\n\n"
        "00:02.000 --> 00:03.000\nso we left\nat<00:02.200><c> noon</c>\n"
    )
    assert read_file_texts("a.vtt", content) == ["so we left", "at noon"]


@pytest.mark.parametrize("name", ["a.md", "a.txt"])
def test_markdown_skips_front_matter_code_and_rules(read_file_texts, name):
    assert read_file_texts(name, MARKDOWN) == ["First line.", "- An item", "| a | b |", "Last line."]


@pytest.mark.parametrize(
    "content", ["---\nOne\n\n---\nTwo\n", "One\n```\nTwo\n", "+++\na = 1\n+++\nOne\nTwo"]
)
def test_markdown_keeps_text_after_rule_or_unclosed_fence(read_file_texts, content):
    assert read_file_texts("a.md", content) == ["One", "Two"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xml", "any", "XML"),
        ("a.csv", '<?xml version="1.0"?><a/>', "XML"),
        ("a.txt", "<!DOCTYPE html>\n<p>Hi", "XML or HTML"),
        ("a.txt", "<posts>\n<post>One</post>\n</posts>\n", "XML"),
        ("a.txt", '<doc id="1">\nOne\nTwo\nThree\n</doc>\n', "XML"),
        ("a.py", "any", "source code"),
        *(("a.txt", code, "source code") for code in CODE_SAMPLES.values()),
    ],
)
def test_xml_and_source_code_raise_unless_format_is_text(read_file, name, content, message):
    with pytest.raises(WordganError, match=f"is {message}"):
        read_file(name, content)
    assert read_file(name, content, input_format="text")[0]


@pytest.mark.parametrize(
    "lines",
    [
        ["[laughs] that is funny", "[music]", "{name} has joined"],
        ['["Hello"] she typed', "and left"],
        ["<user> good morning", "<user> see <url>", "so <b>bold</b>", "no tags"],
        ["<s> one two </s>", "<s> three four </s>"],
        ["<3 you all", "<i>so</i> good"],
        ["The sun is low;", "The wind is cold;", "The night (so long);", "The end;"],
        ["cat = chat", "dog = chien", "bird = oiseau"],
        ["import duties rose", "class starts at nine", "return my parcel", "from here on", "use it"],
        ["SELECT YOUR SEAT", "WHERE IS MY CARD", "FROM NOW ON"],
        ["why does print(x) fail?", "what is len()", "how do I sort a list", "is x = 1 a statement"],
        ["hello, my card is lost", "hello, it is late", "hello, please call", "hello, thanks"],
        ["春眠不觉晓,处处闻啼鸟", "夜来风雨声,花落知多少"],
        ["it costs 1,000 now", "about 2,500 came", "only 9,999 left"],
        ["\tAn indented line.", "\tAnother indented line."],
        ["1", "10:30 --> the station", "2"],
        ["# monday mood", "#blessed", "--- so tired ---"],
        ["what does __label__ mean", "it marks a class", "thanks"],
        ["nlu: a short form", "- a dash"],
    ],
    ids=lambda lines: ascii(lines[0]),
)
def test_plain_text_is_not_mistaken_for_another_format(read_file_texts, lines):
    assert read_file_texts("a.txt", "\n".join(lines)) == [line.strip() for line in lines]


def test_split_sentences_joins_cues(read_file_texts):
    cues = ["We left at noon", "and came back late. It rained", "all day."]
    content = "".join(f"{n}\n00:00:0{n},000 --> 00:00:0{n},900\n{cue}\n\n" for n, cue in enumerate(cues))
    expected = ["We left at noon and came back late.", "It rained all day."]
    assert read_file_texts("a.srt", content, split="sentences") == expected
