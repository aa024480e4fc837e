import re
from itertools import product

import pytest

import wordgan
from wordgan import NotEnoughLinesError, WordganError
from wordgan.generation.config import GenerationConfig
from wordgan.generation.sampler import Condition

NAMES = list(map("".join, product("bdklmrst", ("ara", "eli", "on", "ul", "ina"), ("n", "sa", "th", "x", ""))))


@pytest.fixture(scope="module")
def latent_model(trained_model_directory):
    return wordgan.load(trained_model_directory)


@pytest.fixture(scope="module", params=["latent", "likelihood"])
def model(request, latent_model, grammar_lines, make_tiny_config):
    if request.param == "latent":
        return latent_model
    return wordgan.train(grammar_lines, steps=100, **make_tiny_config("likelihood"))


@pytest.fixture(scope="module", params=["latent", "likelihood"])
def name_model(request, make_tiny_config):
    return wordgan.train(NAMES, steps=60, **make_tiny_config(request.param, **{"text.max_length": 10}))


def split_words(line):
    return re.findall(r"\w+", line.lower())


def sample_unfiltered(model, **options):
    return (
        model.method.build_sampler(GenerationConfig(seed=0, **options)).sample_batch([Condition()] * 64).texts
    )


def test_prefix_is_continued_in_the_corpus_casing(model):
    lines = model.generate(20, seed=0, prefix="the CAT")
    assert all(re.match(r"The cat\b.", line) for line in lines)
    assert len(set(lines)) == 20


def test_unknown_word_of_a_prefix_is_unchanged(model):
    assert all(line.startswith("The ZorBling (x)") for line in model.generate(5, prefix="The ZorBling (x)"))


def test_rarest_keyword_is_in_every_sample_before_filtering(model):
    keyword = model.vocabulary.tokens[-1].lower()
    lines = model.generate(20, seed=0, keyword=keyword.upper()) + sample_unfiltered(model, keyword=keyword)
    assert all(keyword in split_words(line) for line in lines)


def test_word_constraints_hold_together(model):
    options = {"prefix": "the", "keyword": "old cat", "exclude": ["A", "and the"]}
    for line in model.generate(10, seed=0, min_words=6, max_words=9, **options):
        assert line.startswith("The ")
        assert "old cat" in line
        assert 6 <= len(line.split()) <= 9
        assert "a" not in split_words(line)
        assert "and the" not in line


def test_character_constraints_hold_for_a_word_model(model):
    for line in model.generate(10, seed=0, min_chars=20, max_chars=40, suffix="S."):
        assert 20 <= len(line) <= 40
        assert line.endswith("s.")


def test_seed_determines_constrained_lines(model):
    assert model.generate(5, seed=1, keyword="cat") == model.generate(8, seed=1, keyword="cat")[:5]


@pytest.mark.parametrize("option", ["prefix", "keyword"])
def test_corpus_span_raises_before_sampling(latent_model, grammar_lines, option):
    ngram_length = latent_model.filters.ngrams.length
    line = next(line for line in grammar_lines if 1 <= len(line.split()) - ngram_length <= 3)
    with pytest.raises(NotEnoughLinesError, match=f"`{option}` contains a long span of the corpus"):
        latent_model.stream(1, **{option: line.removesuffix(".")})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keyword": "kat"}, "`keyword` .* got 'kat'.*nearest are: .*cat"),
        ({"keyword": "cat", "exclude": "Cat"}, "`exclude` forbids"),
        ({"min_words": 5, "max_words": 4}, r"`min_words` must be at most `max_words` \(4\), got 5"),
        ({"min_chars": 5, "max_chars": 4}, r"`min_chars` must be at most `max_chars` \(4\), got 5"),
        ({"min_words": 500}, "`min_words` .* longest line"),
        ({"min_chars": 5000}, "`min_chars` .* longest line"),
        ({"min_words": 5, "max_chars": 4}, "`max_chars` must be at least `min_words`"),
        ({"max_chars": 2}, "`max_chars` .* shortest line"),
        ({"max_words": 0}, "`max_words` must .* 1, got 0"),
        ({"prefix": "the old cat", "max_words": 2}, "`max_words` must be at least the 3 words of `prefix`"),
        ({"prefix": "the", "suffix": "cat.", "max_chars": 6}, "7 characters of `prefix` and `suffix`"),
        ({"prefix": "the " * 200}, "`prefix` must have fewer tokens"),
        ({"prefix": "call 555-201-9988"}, "`prefix` contains an identifier"),
        ({"label": "x"}, "no labels. Train one with `label_column`"),
        ({"balanced": True}, "no labels"),
        ({"prompt": "x"}, "no prompts"),
        ({"keyword": "cat", "raw": True}, "`raw` .* `keyword`"),
        ({"suffix": "cat", "raw": True}, "`raw` .* `suffix`"),
        ({"prefix": "the", "length": 9}, "`length` and `prefix` can't be combined"),
        ({"seed": 1.5}, "`seed` must be a valid integer"),
        ({"keywords": "cat"}, "Unknown option 'keywords'. The options are .*`keyword`"),
    ],
)
def test_invalid_request_raises_before_sampling_with_python_names(latent_model, options, message):
    with pytest.raises(WordganError, match=message) as error:
        latent_model.stream(1, **options)
    assert "--" not in str(error.value)


def test_non_integer_line_count_raises(latent_model):
    with pytest.raises(WordganError, match=r"`n` must be an integer, got 2\.0"):
        latent_model.generate(2.0)


def test_unsupported_control_names_the_recipes_that_have_it(get_saved_model_path):
    with pytest.raises(WordganError, match=r"support `keyword`. These do: pretrained, latent, likelihood"):
        wordgan.load(get_saved_model_path("matrix")).generate(keyword="cat")
    with pytest.raises(WordganError, match=r"support variations. These do: pretrained, latent"):
        wordgan.load(get_saved_model_path("likelihood")).vary("The cat sleeps.")
    assert wordgan.load(get_saved_model_path("recurrent")).controls == set()


def test_prefix_keyword_and_exclude_match_letters_of_a_name(name_model):
    for name in name_model.generate(5, seed=0, prefix="K", keyword="li", exclude="x", max_words=1):
        assert re.fullmatch("k[^x]*li[^x]*", name)


def test_names_have_the_requested_number_of_characters(name_model):
    assert set(map(len, name_model.generate(20, seed=0, min_chars=4, max_chars=5))) == {4, 5}
    assert min(map(len, sample_unfiltered(name_model, min_chars=7))) >= 7


@pytest.mark.parametrize(
    ("options", "pattern"),
    [
        ({"suffix": "XuK"}, ".*xuk"),
        ({"suffix": "th", "min_chars": 5, "max_chars": 6}, ".{3,4}th"),
        ({"suffix": "a", "prefix": "kel"}, "kel.*a"),
        ({"suffix": "sa", "prefix": "m", "keyword": "li", "max_chars": 7}, "(?=.{,7}$)m.*li.*sa"),
    ],
)
def test_suffix_is_in_every_name_before_filtering(name_model, options, pattern):
    names = sample_unfiltered(name_model, **options) + name_model.generate(5, seed=0, **options)
    assert [name for name in names if not re.fullmatch(pattern, name)] == []


@pytest.mark.parametrize(
    ("options", "message"),
    [({"suffix": "aq"}, "`suffix` .* got 'q'"), ({"min_chars": 11}, r"`min_chars` .* longest line \(10\)")],
)
def test_impossible_name_raises_before_sampling(name_model, options, message):
    with pytest.raises(WordganError, match=message):
        name_model.stream(1, **options)
