import pytest

from wordgan.errors import WordganError

A = "Where is my card?"
B = "It came late, and broken."
ROWS = f'1,{A},lost\n2,"{B}",late\n'
QUERIES = ["my parcel is late", "the lid was cracked", "nobody answers the phone", "can i pay later"]
LABELS = ["delivery", "damage", "delivery", "damage"]


def format_rows(template, texts=QUERIES):
    rows = enumerate(zip(texts, LABELS, strict=True))
    return "".join(template.format(n=n, text=text, label=label) + "\n" for n, (text, label) in rows)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("id,text,label\n" + ROWS, {}),
        ("id,review,label\n" + ROWS, {}),
        (",review,label\n" + ROWS, {}),
        ("\ufeff\n ID , Review Text ,Label\r\n" + ROWS + ",,\n", {"text_column": "review_text"}),
        ("id,review,label\n" + ROWS, {"text_column": "2"}),
        (f"id;review\n1;{A}\n2;{B}\n", {}),
        (f"id\treview\n1\t{A}\n2\t{B}\n", {}),
        (f'id, review\n1, "{A}" \n2, "It came late,\r\nand broken."\n', {}),
        (f'review,label,\n{A}\n"{B}",late,,\n', {}),
        (f"review\n{A}\n{B}\n", {}),
        (f'review\n{A}\n"{B}"\n', {}),
        (f'text\n{A}\n"It came late,\nand broken."\n', {}),
        (f'text,reply\n{A},We will look for it.\n"{B}",We are so sorry.\n', {}),
        ("Review\n\nid,review,label\n" + ROWS, {"text_column": "review"}),
        ("sep=,\nid,review,label\n" + ROWS, {"text_column": "review"}),
        ("sep=,\nid,review,label\n" + ROWS, {}),
        ("Export\n\nid,review,label\n" + ROWS, {}),
        ("Export,,\nid,review,label\n" + ROWS, {}),
        ("Who,What,How\nid,text,label\n" + ROWS, {}),
        (f"Export\n\nreview\n{A}\n{B}\n", {}),
        (ROWS, {}),
        (ROWS, {"text_column": "2"}),
        (ROWS, {"header": False}),
        (ROWS, {"header": False, "text_column": "2"}),
        (f"{A}\n{B}\n", {"header": False}),
        (f"{A}\n{B}\n", {}),
    ],
)
def test_csv_layouts_give_the_same_texts(read_file_texts, content, options):
    assert read_file_texts("a.csv", content, **options) == [A, B]


@pytest.mark.parametrize(
    ("header", "template"),
    [
        ("Customer Feedback", "{text}"),
        ("tweetText", "{text}"),
        ("0", "{text}"),
        (",0", "{n},{text}"),
        ("0,1", "{text},{label}"),
        ("v1,v2,,", "{label},{text},,"),
        ("Anliegen;Bereich", "{text};{label}"),
        ("Nr,Anliegen", "{n},{text}"),
        ("Timestamp,What did you think of our service?,Stars", "2024-01-0{n} 10:00,{text},{n}"),
        ("text,2023,2024", "{text},{n},{n}"),
        ("sentence,body", "{n},{text}"),
        ("sentence,body", "Sentence: {n},{text}"),
        ("text,body", "true,{text}"),
        ("type,body", "text,{text}"),
        ("source,body", "Big Online Shop,{text}"),
        ("when,body", "Mon Apr 0{n} 22:19:45 PDT 2009,{text}"),
    ],
)
def test_header_and_text_column_are_detected(read_file_texts, header, template):
    assert read_file_texts("a.csv", f"{header}\n{format_rows(template)}") == QUERIES


@pytest.mark.parametrize(
    "first_text", [QUERIES[0], "thanks", "wrong name", "first-rate", "mail bo@example.org"]
)
@pytest.mark.parametrize(
    "template",
    [
        "{text}",
        "{text},{label}",
        "{label};{text}",
        "{n},{text}",
        "T-10{n},{text}",
        "{text}\t{n}",
        "user{n}@example.org,{text}",
        "{text},question",
        "text,{text}",
    ],
)
def test_headerless_first_row_is_data_and_names_no_column(read_file, template, first_text):
    texts = [first_text, *QUERIES[1:]]
    records, reader = read_file("a.csv", format_rows(template, texts))
    assert [record.text for record in records] == texts
    assert reader.columns["text"] in ("text", "1", "2")


@pytest.mark.parametrize("first_row", ["change_name,fix my surname", "question,bo@example.org"])
def test_first_row_with_unique_label_is_data(read_file_texts, first_row):
    texts = read_file_texts("a.csv", f"{first_row}\n{format_rows('{label},{text}')}")
    assert texts == [first_row.partition(",")[2], *QUERIES]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("year,name,sex\n1990,Ada,F\n1990,Ida,F\n1991,Eva,F\n", ["Ada", "Ida", "Eva"]),
        ("Ada,F,70\nIda,F,26\nEva,F,20\n", ["Ada", "Ida", "Eva"]),
        ("oak\nelm\ntext\nash\n", ["oak", "elm", "text", "ash"]),
        (
            "作者,诗\n李白,床前明月光，疑是地上霜。\n杜甫,国破山河在，城春草木深。\n",
            ["床前明月光，疑是地上霜。", "国破山河在，城春草木深。"],
        ),
        ("text\n007\nNA\nnull\n1e3\n", ["007", "NA", "null", "1e3"]),
        ("hi, it broke\nwell, no, sorry\nthanks\n", ["hi, it broke", "well, no, sorry", "thanks"]),
        (f'id,text\n1,"{"long " * 40_000}end"\n', ["long " * 40_000 + "end"]),
        ("body,note\n" + format_rows("{text},") + "it is fine,see the other row\n", [*QUERIES, "it is fine"]),
    ],
    ids=range(8),
)
def test_cells_are_read_unchanged(read_file_texts, content, expected):
    assert read_file_texts("a.csv", content) == expected


@pytest.mark.parametrize(
    "texts",
    [
        ['"Good screen, would buy', "The box was wet", 'It measures 27"', "Works very well"],
        ['"Good screen', 'It measures 27"', "The box was wet", "Works very well"],
        ['"Good screen', "The box was wet", 'They call it smart"', "Works very well"],
        ['"Go," he said', '"never closed at all', "The box was wet", "Works very well"],
    ],
)
@pytest.mark.parametrize(
    ("header", "template"),
    [("text", "{text}"), ("text\tlabel", "{text}\t{label}"), ("label\ttext", "{label}\t{text}")],
)
def test_stray_quote_does_not_merge_rows(read_file, header, template, texts):
    options = {"label_column": "label"} if "label" in header else {}
    records, _ = read_file("a.tsv", f"{header}\n{format_rows(template, texts)}", **options)
    assert [record.text for record in records] == texts
    assert [record.label for record in records] == (LABELS if options else [None] * 4)


@pytest.mark.parametrize(
    "content",
    ['text\tn\n"a\nb\nc"\t1\nd\t2\n', 'n\ttext\n1\t"a\nb\nc"\n2\td\n', '"text"\n"a\nb\nc"\n"d"\n'],
)
def test_quoted_multi_line_cell_is_one_text(read_file_texts, content):
    assert read_file_texts("a.tsv", content) == ["a b c", "d"]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (f"ask,reply\n{A},We will look for it.\n", {}, "'ask', 'reply'. Select one with `text_column`"),
        ("id,flag\n1,true\n2,false\n", {}, "no column contains text"),
        ("sentence,score\n1,0.5\n2,0.7\n", {}, "no column contains text"),
        ("name,note\nAda,\nIda,\nEva,\nUna,came in late\n", {}, "several columns"),
        ("id,text,label\n" + ROWS, {"text_column": "body"}, "no column 'body'.*'id', 'text', 'label'"),
        ("id,body,body\n" + ROWS, {"text_column": "body"}, "a number: 2 or 3"),
        ('id,text\n1,"two\nlines"\n2,"open\n3,swallowed\n', {}, "line 4: a quoted cell is not closed"),
        ('id,text\n1,"open\n2,swallowed\n3,about 12"\n', {}, "line 2: a quoted cell is not closed"),
        ("id,text\n", {}, "holds no text"),
    ],
)
def test_ambiguous_table_raises_with_hint(read_file, content, options, message):
    with pytest.raises(WordganError, match=message):
        read_file("a.csv", content, **options)


def test_skipped_rows_are_counted_by_reason(read_file, caplog):
    content = f"Export\ntext,n\n{A},1\n\n,2\n{B},3\n\ufefftext,n\nlast,4\nTotal,10\n"
    records, reader = read_file("a.csv", content, text_column="text")
    assert [record.text for record in records] == [A, "last"]
    assert reader.skip_counts == {
        "above the header": 1,
        "blank": 2,
        "more cells than the header": 1,
        "repeated header": 1,
        "footer": 1,
    }
    assert "'It came late', 'and broken.', '3'" in caplog.text


def test_split_sentences_applies_to_cells(read_file_texts):
    content = f'text\n"{A} {B}"\nno stop\nagain\n'
    assert read_file_texts("a.csv", content, split="sentences") == [A, B, "no stop", "again"]


@pytest.mark.parametrize(
    ("template", "options"),
    [
        ("{n}\t{text}", {}),
        ("{text};{label}", {}),
        ("{n}|{text}", {}),
        ("{n}\t{text}", {"header": False, "text_column": "2"}),
        ("{n}, {text}", {"header": False}),
        ("{label}\t{text}", {"text_column": "2", "label_column": "1"}),
    ],
)
def test_delimited_txt_file_is_a_table(read_file_texts, template, options):
    assert read_file_texts("a.txt", format_rows(template), **options) == QUERIES


@pytest.mark.parametrize(
    "options",
    [{"text_column": "2"}, {"header": False}, {"sheet": "May"}],
    ids=lambda options: next(iter(options)),
)
def test_inapplicable_option_warns(read_file_texts, caplog, options):
    assert read_file_texts("a.txt", format_rows("{text}"), **options) == QUERIES
    assert f"`{next(iter(options))}=" in caplog.text


def test_unknown_column_in_tab_separated_txt_raises(read_file):
    with pytest.raises(WordganError, match="no column 'body'"):
        read_file("a.txt", format_rows("{n}\t{text}"), text_column="body")
