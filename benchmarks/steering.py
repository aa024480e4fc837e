"""The table of docs/steering.md: keywords, prefixes and variations of the captions models of quality.py."""

import random
from functools import partial

import numpy as np
from runs import Result, Workspace, print_table

import wordgan
from wordgan.metrics.judges import Judge

REQUEST_COUNT = 50
LINES_PER_REQUEST = 10
STRENGTHS = (0.2, 0.5, 0.8)


def compute_jaccard_similarity(first_text: str, second_text: str) -> float:
    first_words, second_words = (set(text.lower().rstrip(" .").split()) for text in (first_text, second_text))
    return len(first_words & second_words) / len(first_words | second_words)


def measure_controls(workspace: Workspace, model_name: str) -> Result:
    """Return the perplexity under each control, the satisfied fraction, and the overlap of variations."""
    model = wordgan.load(workspace.work_directory / model_name)
    words = [token for token in model.vocabulary.tokens if token.isalpha()]
    sources = random.Random(0).sample(list(wordgan.read_texts(workspace.captions.test)), REQUEST_COUNT)
    requests = {
        "frequent keywords": (
            "keyword",
            [words[round(rank) - 1] for rank in np.geomspace(1, len(words), REQUEST_COUNT)],
        ),
        "rare keywords": (
            "keyword",
            [words[round(rank) - 1] for rank in np.linspace(1, len(words), REQUEST_COUNT)],
        ),
        "prefixes": ("prefix", [" ".join(line.split()[:3]) for line in sources]),
    }
    samples = {"unconstrained": model.generate(1000, seed=0)}
    is_satisfied = []
    for name, (option, values) in requests.items():
        check_line = str.startswith if option == "prefix" else str.__contains__
        samples[name] = []
        for value in values:
            lines = model.generate(LINES_PER_REQUEST, seed=0, **{option: value})
            samples[name] += lines
            is_satisfied += [check_line(line, value) for line in lines]
    judge = Judge()
    result = {name: judge.perplexity(lines)[0] for name, lines in samples.items()}
    result["satisfied"] = float(np.mean(is_satisfied))
    if "vary" in model.controls:
        for strength in STRENGTHS:
            rows = model.variations(sources, LINES_PER_REQUEST, strength=strength, seed=0)
            similarities = [compute_jaccard_similarity(row["text"], row["varied_from"]) for row in rows]
            result[f"overlap at {strength}"] = float(np.mean(similarities))
        similarities = [
            compute_jaccard_similarity(source, line)
            for source in sources
            for line in samples["unconstrained"]
        ]
        result["chance overlap"] = float(np.mean(similarities))
    return result


if __name__ == "__main__":
    workspace = Workspace.from_arguments(__doc__)
    rows = (
        (name, workspace.load_or_compute(f"{name}.controls", partial(measure_controls, workspace, name)))
        for name in ("latent", "likelihood")
        if workspace.is_selected(name)
    )
    overlap_columns = [f"overlap at {strength}" for strength in STRENGTHS]
    perplexity_columns = ["unconstrained", "frequent keywords", "rare keywords", "prefixes"]
    print_table(rows, ["satisfied", *perplexity_columns, *overlap_columns, "chance overlap"])
