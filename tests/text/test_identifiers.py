import pytest

from wordgan.text.identifiers import (
    EMAIL,
    HANDLE,
    IBAN,
    IP_ADDRESS,
    LINK,
    NUMBER,
    has_identifier,
    remove_identifiers,
)
from wordgan.text.tokenization import REDACTION_MARKER

EMAILS = ["jo.doe+news@mail.example.org", "zoë@example.com", "o'neil @ example.co.uk", "jo [at] example.org"]
NUMBERS = [
    "5550123",
    "555-0123",
    "555.010.0123",
    "(555) 010-0123",
    "+1 (555) 010-0123",
    "+34 600 100 000",
    "0800 123 000",
    "06 12 34 56 78",
    "06.12.34.56.78",
    "06\u00a012\u00a034\u00a056\u00a078",
    "600 123 456",
    "123-45-6789",
    "4111 2019 2020 1111",
    "4111-2019-2020-1111",
    "1 2 3 4 5 6 7",
    "555,010,0123",
    "612 345 000",
    "a3f9c1234567d8e7b",
    "AB1234567C",
    "５５５０１２３",
]
IDENTIFIERS = {
    EMAIL: EMAILS,
    NUMBER: NUMBERS,
    LINK: [
        "https://example.org/a/b?c=1&d=jo@example.org#e",
        "postgres://jo:secret@db.example.org:5432/main",
        "https://example.org/wiki/Mole_(animal)",
        "www.example.org",
        "example.org/x7Qp",
        "example.org?token=abc",
        "http : / / example.org",
    ],
    HANDLE: ["@jo", "@jo_doe.92", "@жанна", "u/jo_doe", "@张小三"],
    IP_ADDRESS: ["192.0.2.7", "192.168.100.200", "2001:db8::8a2e:370:7334", "fe80::1", "00:00:5e:00:53:af"],
    IBAN: ["GB00 TEST 0000 1234 5678 90", "de00123456780000001234", "FR00 0000 0000 0000 000M 026"],
}
NON_IDENTIFIERS = [
    "123456",
    "1,234,567",
    "12,34,567",
    "1,234,567.89",
    "12345.67",
    "1.234.567,89",
    "1 234 567",
    "25 000 000",
    "2500000",
    "$1234567",
    "12 345 678 €",
    "7654321 euros",
    "10,000-20,000",
    "3.1415926",
    "2020-01-15",
    "2020-01-15 10:30:00",
    "15/01/2020",
    "01 / 15 / 2020",
    "15.01.2020",
    "1914–1918",
    "May 15, 2020, 10:30",
    "2009 1,000",
    "1, 2, 3, 4, 5, 6, 7",
    "and/or",
    "24/7",
    "a.m./p.m.",
    "std::vector",
    "version 1.2.3",
    "12 500 000",
    "125 300 000",
    "mp33 from that year ago",
    "noon @ 5.30",
]


@pytest.mark.parametrize(
    ("kind", "identifier"), [(kind, value) for kind in IDENTIFIERS for value in IDENTIFIERS[kind]]
)
def test_identifier_is_removed_whole(kind, identifier):
    assert has_identifier(f"Try {identifier} now")
    assert remove_identifiers(f"Try '{identifier}'.") == (f"Try '{REDACTION_MARKER}'.", [(kind, identifier)])


@pytest.mark.parametrize("value", NON_IDENTIFIERS)
def test_amounts_and_dates_are_kept(value):
    text = f"It was {value}."
    assert remove_identifiers(text) == (text, [])


def test_number_is_removed_next_to_a_date_or_price():
    assert "0123" not in remove_identifiers("On 2020-01-15 555 0123 rang")[0]
    assert remove_identifiers("Call 5550100123 $5 a minute")[0] == f"Call {REDACTION_MARKER} $5 a minute"


def test_identifiers_are_removed_from_text_without_spaces():
    text, identifiers = remove_identifiers("请打5550100123或5550100124，jo@example.org")
    assert text == f"请打{REDACTION_MARKER}或{REDACTION_MARKER}，{REDACTION_MARKER}"
    assert len(identifiers) == 3


@pytest.mark.parametrize("identifier", ["info@example.org", "https://example.org/a", "@jo_doe", "192.0.2.7"])
def test_identifier_ends_at_adjacent_japanese_text(identifier):
    assert remove_identifiers(f"詳しくは{identifier}まで")[0] == f"詳しくは{REDACTION_MARKER}まで"
