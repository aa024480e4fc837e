"""The rank correlation of each measure with the fraction of lines that a blind reading accepts.

RATINGS is a JSON object from the path of each sample file to that fraction.
"""

import argparse
import json
from pathlib import Path

from runs import Result, print_table
from scipy.stats import spearmanr

import wordgan
from wordgan.evaluation.verdicts import rate_context_gains
from wordgan.metrics.fluency import compute_context_gains
from wordgan.metrics.judges import Judge, Judges
from wordgan.metrics.scores import MetricEvaluator
from wordgan.metrics.tokens import tokenize_line

LINE_COUNT = 300
MEASURES = ["bleu-4", "self-bleu-4", "reverse-perplexity", "loops", "near-copies", "nearer-train"]
JUDGE_MEASURES = ["perplexity", "distance", "detector-auc"]


def measure_fluency(judge: Judge, texts: list[str]) -> Result:
    """Return the measure and the verdict that `report` derives from the language model `judge`."""
    gains = compute_context_gains(judge, [tokenize_line(text, "word") for text in texts[:LINE_COUNT]])
    assert gains is not None
    return {"context gain": float(gains.mean()), "verdict": rate_context_gains(gains).answer}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("ratings", "reference", "train"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    reference, train = (list(wordgan.read_texts(path)) for path in (arguments.reference, arguments.train))
    evaluator, judged_evaluator = (
        MetricEvaluator.from_texts(reference, train, sample_count=LINE_COUNT, judges=judges)
        for judges in (None, Judges())
    )
    judge = Judge()
    rows = {}
    for path, acceptable_fraction in json.loads(arguments.ratings.read_text()).items():
        texts = list(wordgan.read_texts(path, split="lines"))
        lines = evaluator.comparison.select_samples(texts)
        row: Result = {"acceptable": acceptable_fraction} | evaluator.compute_values(lines, MEASURES)
        row["n-gram detector-auc"] = evaluator.compute_values(lines, ["detector-auc"])["detector-auc"]
        row |= judged_evaluator.compute_values(lines, JUDGE_MEASURES)
        row |= measure_fluency(judge, texts)
        rows[Path(path).stem] = row
    correlations = {
        name: float(
            spearmanr(*zip(*((row[name], row["acceptable"]) for row in rows.values()), strict=True))[0]
        )
        for name, value in row.items()
        if isinstance(value, float)
    }
    print_table([*rows.items(), ("rank correlation", correlations)], list(row))


if __name__ == "__main__":
    main()
