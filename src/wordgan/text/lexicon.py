"""General knowledge of words, which no small corpus contains.

Three libraries supply it, each from its own package data: wordfreq (how frequent a word is, without case),
simplemma (whether it is a common word or a proper noun) and Faker (whether it is a personal name).
"""

import math
import pkgutil
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import cache, lru_cache
from importlib import import_module
from types import ModuleType
from typing import Any, NamedTuple

lazy from faker.providers import address, person
lazy from simplemma.strategies.dictionaries import LOW_MEMORY_DICTIONARY_FACTORY
lazy from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES
lazy from wordfreq import available_languages, read_cBpack
lazy from wordfreq.numbers import smash_numbers
lazy from wordfreq.preprocess import preprocess_text

# A Zipf frequency is log10 of a word's count per billion words: "the" has 7.7, "frisbee" 3.0.
MIN_ZIPF = 2.0  # Less frequent entries are mostly misspellings and names, and are not loaded.
_DETECTION_MIN_ZIPF = 4.5
_ALWAYS_COMMON_ZIPF = 5.6  # above "john" in English and "jean" in French
_COMMON_ZIPF_WITHOUT_DICTIONARY = 4.0
_MIN_ZIPF_GAIN = 1.5  # A loanword such as "transfer" is no evidence of a second language.
_MIN_LANGUAGE_FRACTION = 0.03
_MIN_LANGUAGE_WORD_COUNT = 3
_MAX_LANGUAGE_COUNT = 4
_MIN_COMPOUND_PART_LENGTH = 3

_COMPOUNDING_LANGUAGES = {"da", "de", "fi", "hu", "is", "nb", "nl", "sv"}
_DICTIONARY_CODES = {"fil": "tl", "sh": "hbs"}
_LOCALE_PREFIXES = {"nb": "no", "sh": "hr"}
# English capitalizes these, and most are also given names.
_ENGLISH_CALENDAR = (
    "monday tuesday wednesday thursday friday saturday sunday christmas easter "
    "january february march april may june july august september october november december"
)


class LexiconEntry(NamedTuple):
    """What is known about one word, in any letter case."""

    zipf: float  # 0 below `MIN_ZIPF`
    is_common: bool  # an ordinary word, as opposed to a proper noun or an unknown string
    has_lower_case_form: bool  # The dictionary lists it in lower case, if only as a variant of a name.
    is_capitalized_word: bool  # an ordinary word that is always capitalized: Tuesday, Spain, or a German noun
    is_name: bool  # a personal name in any language
    is_given_name: bool  # in a language of the lexicon, or in English
    is_surname: bool  # likewise


class Lexicon:
    """The words of `languages`, which are wordfreq's language codes with the main language first."""

    def __init__(self, languages: Sequence[str]) -> None:
        self.languages = languages
        # English words and names occur in text of every language.
        with_english = list(dict.fromkeys([*languages, "en"]))
        self._frequencies = {language: _load_frequencies(language) for language in with_english}
        codes = [_DICTIONARY_CODES.get(language, language) for language in languages]
        self._dictionaries = {
            code: LOW_MEMORY_DICTIONARY_FACTORY.get_dictionary(code)
            for code in codes
            if code in SUPPORTED_LANGUAGES
        }
        self._common_zipf = _ALWAYS_COMMON_ZIPF
        if codes[0] not in self._dictionaries:
            self._common_zipf = _COMMON_ZIPF_WITHOUT_DICTIONARY
        self._given_names = set().union(*(_load_personal_names(language)[0] for language in with_english))
        self._surnames = set().union(*(_load_personal_names(language)[1] for language in with_english))
        self._public_names = set(_ENGLISH_CALENDAR.split()).union(*map(_load_country_names, with_english))

    @classmethod
    def from_word_counts(cls, word_counts: Counter[str]) -> Lexicon:
        """Return the lexicon of the languages in which the lower-case `word_counts` are most probable.

        Languages are added greedily, each for words that are far rarer in the earlier ones. The default
        is English.
        """
        min_count = _MIN_LANGUAGE_FRACTION * word_counts.total()
        frequent_words = _load_frequent_words()
        matches = {language: word_counts.keys() & zipfs.keys() for language, zipfs in frequent_words.items()}

        def compute_score(language: str) -> float:
            return math.fsum(word_counts[word] * frequent_words[language][word] for word in matches[language])

        languages: list[str] = []
        while len(languages) < _MAX_LANGUAGE_COUNT:
            best = max(matches, key=compute_score)
            if sum(word_counts[word] for word in matches[best]) <= min_count:
                break
            if languages and len(matches[best]) < _MIN_LANGUAGE_WORD_COUNT:
                break
            languages.append(best)
            zipfs = _load_frequencies(best)
            for language, words in matches.items():
                matches[language] = {
                    word
                    for word in words
                    if frequent_words[language][word] - zipfs.get(word, 0) > _MIN_ZIPF_GAIN
                }
        return cls(languages or ["en"])

    @property
    def has_large_word_list(self) -> bool:
        """Whether the main language's list extends down to `MIN_ZIPF`. The small lists end at 3."""
        return self.languages[0] in available_languages("large")

    def get_zipf(self, word: str) -> float:
        """Return the highest Zipf frequency of `word` in any language, or 0. All numbers count alike."""
        if word[:1].isdigit():
            word = smash_numbers(word)
        if word.isascii():  # Normalization is slow, and for ASCII it only folds case.
            return max(zipfs.get(word.lower(), 0.0) for zipfs in self._frequencies.values())
        return max(
            zipfs.get(preprocess_text(word, language), 0.0)  # type: ignore[arg-type]
            for language, zipfs in self._frequencies.items()
        )

    def get_entry(self, word: str) -> LexiconEntry:
        """Return the entry of the lower-case `word`."""
        zipf = self.get_zipf(word)
        if not zipf and "'" in word:  # An affix, as in dell'anno or ahmet'in, is the shorter part.
            return self.get_entry(max(word.split("'"), key=len))
        lemmas = [lemma for dictionary in self._dictionaries.values() if (lemma := dictionary.get(word))]
        forms = {word.casefold(), *self._find_base_forms(word)}
        is_name = not forms.isdisjoint(_load_all_personal_names())
        is_given_name = not forms.isdisjoint(self._given_names)
        is_surname = not forms.isdisjoint(self._surnames)
        is_german_noun = (
            word.capitalize() in self._dictionaries.get("de", ())
            and word.casefold() not in _load_personal_names("de")[0]
        )
        is_capitalized_word = (
            is_german_noun or word in self._public_names or (not is_name and self._is_compound(word))
        )
        is_common = (
            is_capitalized_word or zipf >= self._common_zipf or any(lemma[0].islower() for lemma in lemmas)
        )
        return LexiconEntry(
            zipf, is_common, bool(lemmas), is_capitalized_word, is_name, is_given_name, is_surname
        )

    def _find_base_forms(self, word: str) -> set[str]:
        """Return the case-folded lemmas of `word`, in the languages that inflect names: tomasza, tomasz."""
        return {
            lemma.casefold()
            for code, dictionary in self._dictionaries.items()
            if code != "en" and (lemma := dictionary.get(word.capitalize()) or dictionary.get(word))
        }

    def _is_compound(self, word: str) -> bool:
        """Return whether `word` is two dictionary words, in a language that forms compounds freely."""
        return any(
            _contains_word(dictionary, word[index:])
            and any(_contains_word(dictionary, head) for head in {word[:index], word[:index].rstrip("s")})
            for code, dictionary in self._dictionaries.items()
            if code in _COMPOUNDING_LANGUAGES
            for index in range(_MIN_COMPOUND_PART_LENGTH + 1, len(word) - _MIN_COMPOUND_PART_LENGTH + 1)
        )


def _contains_word(dictionary: Mapping[str, str], word: str) -> bool:
    return word in dictionary or word.capitalize() in dictionary


def _read_frequencies(path: str, min_zipf: float) -> dict[str, float]:
    # The file has one list of words per centibel. wordfreq's own loaders would cache all of it for good.
    zipfs = ((900 - index) / 100 for index in range(round((9 - min_zipf) * 100) + 1))
    return {word: zipf for zipf, words in zip(zipfs, read_cBpack(path), strict=False) for word in words}


@lru_cache(maxsize=2 * _MAX_LANGUAGE_COUNT)
def _load_frequencies(language: str) -> dict[str, float]:
    return _read_frequencies(available_languages()[language], MIN_ZIPF)


@cache
def _load_frequent_words() -> dict[str, dict[str, float]]:
    """Return the Zipf frequencies of each language's most frequent words. English is first, to win ties."""
    paths = available_languages("small")
    return {
        language: _read_frequencies(paths[language], _DETECTION_MIN_ZIPF)
        for language in ["en", *sorted(paths)]
    }


@cache
def _load_country_names(language: str) -> set[str]:
    """Return the names of countries and of languages in `language`. Many are personal names too."""
    countries = [provider.countries for provider in _load_providers(address, language)]
    languages = [provider.language_names for provider in _load_providers(person, language)]
    return {name.lower() for names in countries + languages for name in names}


def _load_providers(package: ModuleType, language: str) -> list[Any]:
    """Return the provider class of each locale of `language` in one of Faker's provider packages."""
    prefix = _LOCALE_PREFIXES.get(language, language)
    return [
        import_module(f"{package.__name__}.{module.name}").Provider
        for module in pkgutil.iter_modules(package.__path__)
        if module.name.partition("_")[0] == prefix
    ]


@cache
def _load_personal_names(language: str) -> tuple[set[str], set[str]]:
    """Return the case-folded given names and surnames of `language`."""
    given_names: set[str] = set()
    surnames: set[str] = set()
    for provider in _load_providers(person, language):
        for attribute, names in vars(provider).items():
            if "names" in attribute and "language" not in attribute and isinstance(names, Collection):
                target = given_names if "first" in attribute else surnames
                target.update(name.casefold() for name in names)
    return given_names, surnames


@cache
def _load_all_personal_names() -> set[str]:
    languages = {module.name.partition("_")[0] for module in pkgutil.iter_modules(person.__path__)}
    return {name for language in languages for names in _load_personal_names(language) for name in names}
