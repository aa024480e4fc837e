"""The jobs of speed.py that are not a whole command."""

import random
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count, islice, product
from pathlib import Path
from string import ascii_lowercase
from typing import Any

from speed_timing import Result, dispatch_worker, time_call, time_repeated_calls
lazy import numpy as np
lazy import torch

import wordgan
lazy from wordgan.metrics.bleu import compute_sentence_bleu
lazy from wordgan.metrics.ngrams import count_ngrams
lazy from wordgan.runs.config import FITTED, RunConfig
lazy from wordgan.runs.corpus_loading import load_training_data
lazy from wordgan.runs.initialization import initialize_model
lazy from wordgan.runtime.process import tune_process
lazy from wordgan.training.step import run_training_step
lazy from wordgan.vectors.files import read_vectors

CONTROL_LINE_COUNT = 3000


def time_bleu(samples: str, references: str) -> Result:
    groups = [[*map(str.split, Path(path).read_text().splitlines())] for path in (samples, references)]

    def compute_scores() -> None:
        sample_ngrams, reference_ngrams = count_ngrams(*groups, max_order=5)
        compute_sentence_bleu(sample_ngrams, reference_ngrams)
        compute_sentence_bleu(sample_ngrams, sample_ngrams, leave_out=True)

    return {"seconds": time_repeated_calls(compute_scores, 0)}


def time_vector_file(path: str) -> Result:
    # The reader is imported before the clock starts, and the sum reads every memory-mapped value.
    read_file = partial(read_vectors, path)
    return {"seconds": time_call(lambda: read_file().matrix.sum())}


def time_wgan_1d(corpus: str) -> Result:
    _, steps = _build_steps(corpus, "wgan-1d", {"matrix.channels": 64})
    return {"seconds": time_repeated_calls(next(step for name, step in steps if name == "gan"))}


def time_char_gru(corpus: str) -> Result:
    lines = [line for line in Path(corpus).read_text().splitlines() if len(line) >= 32]
    model, steps = _build_steps(lines, "char-gru", {})
    _, run_step = next(steps)
    return {"seconds": time_repeated_calls(run_step), "alphabet_size": len(model.vocabulary)}


def time_vocabulary(vocabulary_size: int) -> Result:
    """Time a step of each stage of `latent`, on 60,000 lines of 20 synthetic words with Zipf frequencies."""
    rng = np.random.default_rng(0)
    weights = 1 / np.arange(1, vocabulary_size + 1)
    words = np.array([*map("".join, islice(product(ascii_lowercase, repeat=5), vocabulary_size))], object)
    sampled_ids = rng.choice(vocabulary_size, 1_200_000 - vocabulary_size, p=weights / weights.sum())
    token_ids = rng.permutation(np.concatenate([np.arange(vocabulary_size), sampled_ids]))
    settings = {
        "text.unit": "word",
        "text.keep_identifiers": True,
        "text.max_vocabulary": vocabulary_size,
        "text.max_validation_lines": 20,
    }
    _, steps = _build_steps([*map(" ".join, words[token_ids].reshape(-1, 20))], "latent", settings)
    return {name: time_repeated_calls(run_step, 4) for name, run_step in steps}


def time_controls(model_directory: str, corpus: str) -> Result:
    """Time as many lines without a constraint, with each constraint, and as variations of 300 sources."""
    tune_process()
    model = wordgan.load(model_directory)
    sources = random.Random(0).sample(Path(corpus).read_text().splitlines(), CONTROL_LINE_COUNT // 10)
    generate = partial(model.generate, CONTROL_LINE_COUNT, seed=0)
    jobs = {
        "plain": generate,
        "`--keyword`": partial(generate, keyword="street"),
        "`--prefix`": partial(generate, prefix="a man is"),
        "`vary`": lambda: list(model.variations(sources, 10, seed=0)),
    }
    return {name: time_repeated_calls(job, 0) for name, job in jobs.items()}


def time_labels(corpus: str) -> Result:
    """Time 1,000 lines over 1,000 labels, and over one label of the same briefly trained model."""
    tune_process()
    lines = Path(corpus).read_text().splitlines()
    rows = [{"text": line, "label": f"label {index % 1000}"} for index, line in enumerate(lines)]
    model = wordgan.train(rows, recipe="latent", steps=300, label_column="label")
    generate = partial(model.generate, 1000, seed=0)
    return {
        "all": time_repeated_calls(partial(generate, balanced=True)),
        "one": time_repeated_calls(partial(generate, label="label 0")),
    }


def time_long_lines(corpus: str, line_count: int) -> Result:
    """Time `evaluate` with a training file, on lines of 500 words that are joined from those of `corpus`."""
    lines = Path(corpus).read_text().splitlines()
    rng = random.Random(0)
    samples, references, training = (
        [" ".join(" ".join(rng.sample(lines, 70)).split()[:500]) for _ in range(line_count)] for _ in range(3)
    )
    wordgan.evaluate(samples[:20], references[:20], training[:20])  # This loads the libraries.
    return {"seconds": time_call(lambda: wordgan.evaluate(samples, references, training))}


def _build_steps(
    source: Any, recipe: str, settings: dict[str, Any]
) -> tuple[wordgan.Model, Iterator[tuple[str, Callable[[], object]]]]:
    """Return an untrained model, and the name and step function of each stage on whole lines."""
    tune_process()
    torch.manual_seed(0)
    config = RunConfig.from_arguments(
        recipe=recipe, settings=settings, unit=None, seed=0, vectors=FITTED, read_options={}
    )
    data = load_training_data(source, config)
    model = initialize_model(config, data, wordgan.Parts())

    def iterate_steps() -> Iterator[tuple[str, Callable[[], object]]]:
        for spec in model.method.build_stages(data.corpus, 0):
            if spec.relative_cost:
                continue
            stage = spec.build()
            model.method.networks.train()
            run_step = partial(run_training_step, stage, learning_rate_factor=1.0, device=model.method.device)
            yield spec.name, partial(next, map(run_step, count()))
            model.method.networks.eval()
            if not spec.can_generate:
                with torch.no_grad():
                    stage.finish()

    return model, iterate_steps()


if __name__ == "__main__":
    dispatch_worker(globals())
