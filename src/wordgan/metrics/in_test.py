"""%-IN-TEST-n (Press et al., 2017): the percentage of distinct word n-grams that the reference also has.

Lines are truncated to 32 characters and split at spaces. Case and a truncated last word are kept.
"""

from collections import Counter
from collections.abc import Iterable, Iterator

from wordgan.metrics.comparison import Comparison, LineSet, Measurement

IN_TEST_LINE_COUNT = 640
MAX_CHARACTERS = 32
ORDERS = (1, 2, 3, 4)


def measure_in_test(comparison: Comparison, lines: LineSet) -> Measurement:
    """Measure "in-test-1" to "in-test-4" and "in-test-distinct-lines" on the first lines."""
    texts = lines.first_texts[:IN_TEST_LINE_COUNT]
    reference = comparison.reference_texts
    if lines.is_real and not comparison.has_train:
        # The real lines are the start of the reference, so they are scored against the remainder.
        texts = texts[: len(reference) // 2]
        reference = reference[len(texts) :]
    scores = compute_in_test_rates(texts, reference)
    # This exposes a collapse: one good line repeated 640 times has rates of 100.
    scores["in-test-distinct-lines"] = len({text[:MAX_CHARACTERS] for text in texts})
    return Measurement(
        lambda _: scores,
        {"in-test": {"lines": len(texts), "characters": MAX_CHARACTERS, "references": len(reference)}},
    )


def compute_in_test_rates(samples: Iterable[str], reference: Iterable[str]) -> dict[str, float]:
    """Return the percentage for each order, which is 0 if `samples` have no n-gram of that order."""
    ngrams = set(_iterate_ngrams(samples))
    totals = Counter(map(len, ngrams))
    matches = Counter(map(len, ngrams.intersection(_iterate_ngrams(reference))))
    return {f"in-test-{order}": 100 * matches[order] / max(totals[order], 1) for order in ORDERS}


def _iterate_ngrams(texts: Iterable[str]) -> Iterator[tuple[str, ...]]:
    for text in texts:
        words = [word for word in text[:MAX_CHARACTERS].split(" ") if word]
        for order in ORDERS:
            yield from zip(*(words[start:] for start in range(order)), strict=False)
