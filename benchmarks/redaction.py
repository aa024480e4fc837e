"""The figures of docs/privacy.md: recall and precision on planted secrets, and the tokens that are lost.

The planted names come from the corpora, not from the name lists that redaction uses: given names from the
list of first names, and surnames from what follows "Mr" in the news. Other secrets are random strings.
"""

import argparse
import gzip
import logging
import random
import re
import string
import subprocess
import sys
import uuid
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from wordgan.text.corpus import Corpus, TextSettings, prepare

CORPORA = {
    "Banking77": "banking77/train.csv",
    "Banking77, 10 per label": "banking77/train-10-per-label.csv",
    "Captions": "captions/train.txt",
    "Novel": "novel",
    "French": "french",
    "News": "news/train.txt.gz",
}
ENGLISH_TEMPLATES = [
    "{secret} {text}",
    "{text} It is {secret}.",
    "Regarding {secret}, {text}",
    "{text} ({secret})",
]
FRENCH_TEMPLATES = ["{secret} {text}", "{text} Voici {secret}.", "Pour {secret}, {text}", "{text} ({secret})"]
SECRETS_PER_KIND = 50
# No line is skipped and no word is outside the vocabulary, so every missing word was redacted.
SETTINGS = TextSettings(unit="word", max_vocabulary=1_000_000, max_length=1000, max_validation_lines=1)
SENTINEL = "the the the the"


def read_texts(path: Path) -> list[str]:
    command = [sys.executable, "-m", "wordgan", "inspect", str(path), "--texts"]
    return subprocess.check_output(command, encoding="utf-8", stderr=subprocess.DEVNULL).splitlines()


def build_generators(data_directory: Path, rng: random.Random) -> dict[str, Callable[[], str]]:
    """Return a function for each kind of secret that samples one."""
    given_names = (data_directory / "names/names.txt").read_text(encoding="utf-8").title().split()
    with gzip.open(data_directory / "news/test.txt.gz", "rt", encoding="utf-8") as file:
        surnames = sorted(set(re.findall(r"\bMr\.? ([A-Z][a-z]{2,})\b", file.read())))

    def fill(pattern: str) -> str:
        """Replace 9 by a digit, A by a capital, * by a letter or digit, G and S by names in lower case."""
        choices = {
            "9": string.digits,
            "A": string.ascii_uppercase,
            "*": string.ascii_letters + string.digits,
            "G": given_names,
            "S": surnames,
        }
        values = ((symbol, rng.choice(choices.get(symbol, symbol))) for symbol in pattern)
        return "".join(value.lower() if symbol in "GS" else value for symbol, value in values)

    def sample_from(*patterns: str) -> Callable[[], str]:
        return lambda: fill(rng.choice(patterns))

    return {
        "Full name": lambda: f"{rng.choice(given_names)} {rng.choice(surnames)}",
        "Given name": lambda: rng.choice(given_names),
        "Surname": lambda: rng.choice(surnames),
        "Link": sample_from("https://example.org/G/********", "example.com/*******", "www.S.example"),
        "E-mail address": sample_from("G.S@example.org", "G99@mail.example.com"),
        "Handle or user name": sample_from("@G_S", "@S999", "G.S", "S99"),
        "IP address": sample_from("192.0.2.9", "203.0.113.19", "2001:db8:9999::9"),
        "IBAN or telephone number": sample_from("NL99 AAAA 9999 9999 99", "+44 7999 999999", "699 999 999"),
        "Key or password": lambda: rng.choice(
            [str(uuid.UUID(int=rng.getrandbits(128))), fill("tok_" + "*" * 24), fill("*" * 10), fill("G#99")]
        ),
        "Postcode or order number": sample_from("99999", "AA9 9AA", "A9A 9A9", "AA-99999", "#999999"),
    }


def count_words(texts: Iterable[str]) -> Counter[str]:
    return Counter(word for text in texts for word in re.findall(r"[^\W_]+", text))


def decode_training_texts(corpus: Corpus) -> list[str]:
    return corpus.vocabulary.decode(corpus.train.to_padded(list(range(len(corpus.train)))))


def measure_planted(
    texts: list[str], templates: list[str], generators: dict[str, Callable[[], str]], rng: random.Random
) -> Iterator[tuple[str, float]]:
    """Plant each secret in one to three new lines, and yield the recall by kind and the precision.

    A secret is recalled if none of its words remains in any of its lines. Precision is the fraction of all
    removed words that are planted, so the corpus's own names count as errors.
    """
    is_lower_case = all(text == text.lower() for text in texts)
    planted = []
    for kind, sample_secret in generators.items():
        for _ in range(SECRETS_PER_KIND):
            secret = sample_secret()
            for _ in range(rng.randint(1, 3)):
                line = rng.choice(templates).format(secret=secret, text=rng.choice(texts))
                planted.append(
                    (kind, secret.lower(), line.lower()) if is_lower_case else (kind, secret, line)
                )
    lines = [*(line for _, _, line in planted), SENTINEL, *texts]
    # The rows correspond to `planted` if the one validation line comes after the sentinel.
    outputs = (decode_training_texts(prepare(lines, SETTINGS, seed)) for seed in range(100))
    output = next(rows for rows in outputs if rows[len(planted)] == SENTINEL)

    is_recalled: dict[str, dict[str, bool]] = defaultdict(dict)
    planted_removed_count = 0
    for (kind, secret, line), row in zip(planted, output, strict=False):
        secret_words = count_words([secret])
        removed_words = (count_words([line]) - count_words([row])) & secret_words
        planted_removed_count += removed_words.total()
        is_recalled[kind][secret] = is_recalled[kind].get(secret, True) and removed_words == secret_words
    recalls = {kind: sum(results.values()) / len(results) for kind, results in is_recalled.items()}
    yield from recalls.items()
    yield "Mean recall", sum(recalls.values()) / len(recalls)
    yield "Precision", planted_removed_count / (count_words(lines) - count_words(output)).total()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the corpora, laid out as benchmarks/README.md says")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    corpora = {name: read_texts(arguments.data / path) for name, path in CORPORA.items()}

    rng = random.Random(arguments.seed)
    generators = build_generators(arguments.data, rng)
    templates = {"Banking77": ENGLISH_TEMPLATES, "Captions": ENGLISH_TEMPLATES, "French": FRENCH_TEMPLATES}
    columns = [dict(measure_planted(corpora[name], templates[name], generators, rng)) for name in templates]
    print("Planted", *templates, sep=" | ")
    for row in columns[0]:
        print(row, *(f"{column[row]:.0%}" for column in columns), sep=" | ")
    print("\nCorpus | Tokens redacted")
    for name, texts in corpora.items():
        print(f"{name} | {prepare(texts, SETTINGS, 0).summary['rare_share']:.2%}")


if __name__ == "__main__":
    main()
