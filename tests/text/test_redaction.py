import json
import random
import string
import subprocess
import sys
from collections import Counter
from itertools import product

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from wordgan.io.records import Record
from wordgan.text import sequences
from wordgan.text.corpus import TextSettings, prepare, with_negatives
from wordgan.text.lexicon import Lexicon
from wordgan.text.redaction import redact_text, redact_texts
from wordgan.text.segments import split_segments
from wordgan.text.tokenization import REDACTION_MARKER


def combine_phrases(*phrase_lists):
    return [" ".join(phrases) for phrases in product(*phrase_lists)]


ENGLISH = combine_phrases(
    ["The parcel", "My order", "Our invoice", "The new charger"],
    ["did not arrive", "was sent back", "is still missing", "will be late", "came in"],
    ["this week.", "after all.", "for the second time.", "and I need help."],
)
GERMAN = combine_phrases(
    ["Das Paket", "Die Rechnung", "Meine Bestellung", "Der Brief"],
    ["ist nicht", "war leider nicht", "ist noch nicht", "ist schon", "war auch"],
    ["angekommen.", "bei mir.", "in der Post.", "auf dem Weg."],
)
FRENCH = combine_phrases(
    ["Le colis", "La facture", "Ma commande", "Votre lettre"],
    ["n'est pas", "est encore", "sera", "est déjà", "reste"],
    ["à la poste.", "chez nous.", "en retard.", "dans le camion."],
)
RUSSIAN = combine_phrases(
    ["Мой заказ", "Этот пакет", "Ваш ответ", "Новый телефон"],
    ["не пришёл", "уже был", "ещё не был", "будет", "был"],
    ["на почте.", "у нас дома.", "в этом году.", "на работе."],
)
SWAHILI = combine_phrases(
    ["Mwalimu wetu", "Mtoto huyu", "Mkulima yule", "Dereva wangu"],
    ["anapenda", "alinunua", "atapika", "ameleta", "hakuona"],
    ["chakula kitamu.", "ndizi mbivu.", "samaki wakubwa.", "mahindi mengi."],
)
LOWER_CASE = [text.lower() for text in ENGLISH]
INVENTED_WORDS = ["".join(parts) for parts in product("bdlmn", "aeio", "rstvz", ["aq", "elx", "ino"])]


def redact_line(line, background, count=1):
    """Return `line` as a corpus has it, with * for each redacted span, if `count` distinct lines have it."""
    texts = [*background, *(f"{line} {index}" for index in range(count))]
    corpus = prepare(texts, TextSettings(unit="word", max_length=100), 0)
    texts = [*corpus.iterate_texts("train"), *corpus.iterate_texts("validation")]
    return next(text for text in texts if text.endswith(" 0"))[:-2].replace(REDACTION_MARKER, "*")


@pytest.mark.parametrize(
    ("background", "line", "expected"),
    [
        (ENGLISH, "Ask Yevgenia Thrupple about it.", "Ask * * about it."),
        (ENGLISH, "Thrupple's parcel is late.", "*'s parcel is late."),
        (ENGLISH, "Sarah is waiting.", "* is waiting."),
        (ENGLISH, "It was sent to Mark Baker.", "It was sent to * *."),
        (ENGLISH, "Will Smith sent it.", "* * sent it."),
        (ENGLISH, "Ask Mr. Baker or Dr. deVries.", "Ask Mr. * or Dr. *."),
        (ENGLISH, "SEND IT TO PRIYA PATEL NOW", "SEND IT TO * * NOW"),
        (ENGLISH, "Parcel Goes Missing After Thrupple Visit", "Parcel Goes Missing After * Visit"),
        (LOWER_CASE, "ask john about it", "ask * about it"),
        (LOWER_CASE, "this is rose miller", "this is * *"),
        (LOWER_CASE, "send it to ondrik velloway", "send it to * *"),
        (ENGLISH, "My password is sunflower.", "My password is *."),
        (ENGLISH, 'Password: "marmalade", PIN 1999', 'Password: "*", PIN *'),
        (ENGLISH, "Try W1nter#Moon or hunter22.", "Try * or *."),
        (ENGLISH, "Order ORD-48213 goes to 90417 or ZZ9 4QX.", "Order * goes to * or * *."),
        (ENGLISH, "I am jo_doe or jo.doe there.", "I am * or * there."),
        (ENGLISH, "It is (123e4567-e89b-42d3-a456-f26a14b7c00d).", "It is (*)."),
        (GERMAN, "Jürgen Vogel hat den Eimer.", "* * hat den Eimer."),
        (GERMAN, "Der Brief ist für Frau Fischer.", "Der Brief ist für Frau *."),
        (FRENCH, "Le colis d'Amélie Rousseau est chez M. Garnier.", "Le colis d'* * est chez M. *."),
        (RUSSIAN, "Заказ забрал Дмитрий Соколов.", "Заказ забрал * *."),
        (RUSSIAN, "Отдайте заказ Ивану Петрову.", "Отдайте заказ * *."),
        (ENGLISH, "It came from Chosen Thrupple.", "It came from * *."),
        (LOWER_CASE, "it came from gambari", "it came from *"),
        (SWAHILI, "Mtoto wa Thrupple anaandika barua k9x2qz.", "Mtoto wa * anaandika barua *."),
        (ENGLISH, "昨日Thruppleの時計を買いました。", "昨日*の時計を買いました。"),
    ],
)
def test_rare_names_and_secrets_are_redacted(background, line, expected):
    assert redact_line(line, background) == expected


@pytest.mark.parametrize(
    ("background", "line"),
    [
        (ENGLISH, "Hello! Thank you, see you on Tuesday or in April."),
        (ENGLISH, "Do ATMs in Spain or France take Visa and PayPal?"),
        (ENGLISH, "The baker may mark a green ball with a rose."),
        (ENGLISH, "Storm Closes Schools Across Northern Region"),
        (ENGLISH, "My 2nd mp3 player cost $1299 in 2019, at 10am, for a 10-year-old."),
        (ENGLISH, "It weighs 2.5kg and sold 25000 in the mid-1990s."),
        (ENGLISH, "My password is wrong."),
        (GERMAN, "Der Vogel sitzt am Dienstag auf dem Küchenfensterbrett neben dem Löffel."),
        (FRENCH, "Bonjour, l'écureuil grignote une noisette."),
        (ENGLISH + GERMAN, "Die Gabel liegt neben dem Teller."),
    ],
)
def test_rare_ordinary_words_are_kept(background, line):
    assert redact_line(line, background) == line


def test_loanwords_add_no_second_language():
    word_counts = Counter(" ".join(LOWER_CASE).split() + ["pin", "transfer", "atm", "app", "euro"] * 50)
    assert Lexicon.from_word_counts(word_counts).languages == ["en"]
    word_counts.update(" ".join(GERMAN).lower().split())
    assert set(Lexicon.from_word_counts(word_counts).languages) == {"en", "de"}


def test_rare_words_are_kept_in_a_language_without_a_word_list():
    texts = [f"{text[:-1]} na {word}." for text, word in zip(SWAHILI, INVENTED_WORDS, strict=False)]
    assert prepare(texts, TextSettings(), 0).counts[1] == 0


@pytest.mark.parametrize("term", ["Thrupple", "covid19", "xj900"])
def test_term_is_redacted_only_if_at_most_five_lines_have_it(term):
    assert redact_line(f"It is about {term}", ENGLISH, count=5) == "It is about *"
    assert redact_line(f"It is about {term}", ENGLISH, count=6) == f"It is about {term}"


def test_key_is_redacted_however_many_lines_have_it():
    assert redact_line("Use pk_live_9fK2mQx7Lp0aZt4w", ENGLISH, count=20) == "Use *"


def test_duplicate_lines_count_once():
    corpus = prepare(ENGLISH + ["Ask Thrupple now.", "ask THRUPPLE now"] * 10, TextSettings(), 0)
    assert not any("thrupple" in token.lower() for token in corpus.vocabulary.tokens)


def test_rare_full_name_is_redacted_if_its_parts_are_frequent():
    background = [f"{name} said so {count} times." for name in ("Sarah", "Johnson") for count in range(2, 12)]
    assert redact_line("Ask Sarah Johnson or Sarah.", ENGLISH + background) == "Ask * * or Sarah."


SECRET_LINE = "Ask Yevgenia at https://example.org/zq for tulip77zebra"


@pytest.mark.parametrize("unit", ["word", "char", "treebank"])
def test_secrets_are_in_no_text_prompt_negative_or_summary(unit):
    records = [Record(text, prompt=text) for text in [*ENGLISH, SECRET_LINE]]
    corpus = with_negatives(prepare(records, TextSettings(unit=unit, max_length=100), 0), [SECRET_LINE])
    strings = [json.dumps(corpus.summary), *corpus.vocabulary.tokens]
    strings += corpus.vocabulary.decode(corpus.negatives.to_padded([0]))
    for split in ("train", "validation"):
        strings += [*corpus.iterate_texts(split), *corpus.iterate_prompts(split)]
    stored = " ".join(strings).lower()
    assert "ask " in stored
    assert not any(fragment in stored for fragment in ("genia", "example", "tulip", "ebra"))
    assert corpus.identifiers == {
        "links": ["https://example.org/zq"],
        "rare codes": ["tulip77zebra"],
        "rare names": ["Yevgenia"],
    }


def test_keep_identifiers_disables_redaction():
    corpus = prepare([*ENGLISH, SECRET_LINE], TextSettings(keep_identifiers=True, max_length=100), 0)
    assert SECRET_LINE in [*corpus.iterate_texts("train"), *corpus.iterate_texts("validation")]
    assert corpus.identifiers == {}


def sample_codes(alphabet, length):
    rng = random.Random(0)
    return ["".join(rng.choices(alphabet, k=length)) for _ in range(200)]


@pytest.mark.parametrize(
    "texts",
    [
        INVENTED_WORDS,
        [word.title() for word in INVENTED_WORDS],
        [f"{word.title()} Smith" for word in INVENTED_WORDS],
        [f"{word.title()} the Bold" for word in INVENTED_WORDS],
        combine_phrases(
            ["Anna", "Sarah", "John", "Priya"], ["Maria", "Lee", "James"], list("ABCDE"), ["Jones"]
        ),
        sample_codes(string.ascii_uppercase + string.digits, 6),
        sample_codes("abcdefghjk2345", 20),
    ],
)
def test_list_of_names_or_codes_is_not_redacted(texts):
    corpus = prepare(texts, TextSettings(), 0)
    assert set(corpus.identifiers) <= {"IBANs"}
    assert corpus.summary["rare_share"] < 0.05
    assert "list" in corpus.summary["names_kept_because"]


def test_key_is_redacted_from_a_list_of_names():
    corpus = prepare([*INVENTED_WORDS, "9fK2mQx7Lp0aZt4w"], TextSettings(), 0)
    assert corpus.identifiers == {"keys": ["9fK2mQx7Lp0aZt4w"]}


def test_prompts_are_redacted_if_the_texts_are_a_list():
    prompts = ["Ask Yevgenia for a name.", *ENGLISH]
    corpus = prepare(
        map(Record, INVENTED_WORDS, [None] * len(prompts), prompts, strict=False), TextSettings(), 0
    )
    assert corpus.identifiers == {"rare names": ["Yevgenia"]}


def test_name_in_every_line_is_redacted_with_a_warning(caplog):
    corpus = prepare(
        [f"Call {word.title()} {word.title()}son back today" for word in INVENTED_WORDS], TextSettings(), 0
    )
    assert {"Baraq", "Novelx"} <= set(corpus.identifiers["rare names"])
    assert "keep_identifiers" in caplog.text


def test_redaction_is_independent_of_block_size(monkeypatch):
    texts = [
        f"{text} Ask Sarah Johnson or Thrupple{'s' * (index % 20)}." for index, text in enumerate(ENGLISH)
    ]
    expected = prepare(texts, TextSettings(), 0)
    monkeypatch.setattr(sequences, "_BLOCK_SIZE", 16)
    assert len(expected.identifiers["rare names"]) > 10
    assert prepare(texts, TextSettings(), 0).fingerprint == expected.fingerprint


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("mail jo@example.org or ring 202-555-0142", "mail [redacted] or ring [redacted]"),
        ("Yevgenia Thrupple", "[redacted] [redacted]"),
        ("my token is k9x2qzpw, thanks", "my token is [redacted], thanks"),
        ("ask ondrik velloway", "ask [redacted] [redacted]"),
        ("Der Löffel ist nicht für Jürgen.", "Der Löffel ist nicht für [redacted]."),
        ("Hello, is it Tuesday?", "Hello, is it Tuesday?"),
        ("", ""),
    ],
)
def test_redact_text_inserts_placeholders(text, expected):
    assert redact_text(text) == expected


def test_redact_texts_redacts_a_name_that_many_texts_have():
    assert set(redact_texts(f"Ask Thrupple {'!' * count}" for count in range(1, 9))) == {
        f"Ask [redacted] {'!' * count}" for count in range(1, 9)
    }


@seed(0)
@settings(max_examples=200, deadline=None, database=None)
@given(st.text("aZ19_.-'’ʼ@ 中ก\u0301\u00a0\u200d👩\n"))
def test_segments_concatenate_to_their_chunk_and_any_text_can_be_redacted(text):
    assert all("".join(split_segments(chunk)) == chunk for chunk in text.split(" "))
    assert REDACTION_MARKER not in redact_text(text)


def test_importing_the_corpus_module_loads_no_word_list():
    code = "import sys, wordgan.text.corpus; print({'faker', 'simplemma', 'wordfreq'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
