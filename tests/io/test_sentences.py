import pytest

from wordgan.io.sentences import split_sentences


@pytest.mark.parametrize(
    "sentences",
    [
        ["Mr. Hale paid 3.50 for it.", "Was it good?", "No!"],
        ["“Is it far?” asked the boy.", "Nobody knew."],
        ["Oh! my poor feet.", "There were two--Mr. Hale and me."],
        ["is it late?", "yes it is."],
        ["« Quoi ? » dit-il.", "M. Roux se tut."],
        ['It takes 5" nails.', "Buy ten."],
        ["天亮了。", "我们走吧！"],
    ],
)
def test_split_sentences_preserves_each_sentence(sentences):
    assert split_sentences(" ".join(sentences)) == sentences


@pytest.mark.parametrize(
    ("paragraph", "sentences"),
    [
        ("“Go home. It is late,” she said. He went.", ["“Go home.”", "“It is late,” she said.", "He went."]),
        ('"Go home. It is late."', ['"Go home."', '"It is late."']),
        ("« Rentre. Il est tard. »", ["« Rentre. »", "« Il est tard. »"]),
        ("“Go home. It is late.", ["“Go home.”", "“It is late.”"]),
    ],
)
def test_split_sentences_quotes_each_sentence_of_quotation(paragraph, sentences):
    assert split_sentences(paragraph) == sentences
