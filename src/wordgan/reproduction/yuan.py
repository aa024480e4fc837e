"""The tables and figures of Yuan, Suh and Pandey (2018)."""

import logging
from collections.abc import Iterator, Mapping, Sequence

from wordgan.analysis.analyze import analyze_losses
from wordgan.io.records import TextLines
from wordgan.metrics.in_test import IN_TEST_LINE_COUNT, MAX_CHARACTERS, ORDERS, compute_in_test_rates
from wordgan.metrics.looping import compute_loop_scores
from wordgan.model import Model
from wordgan.report.curves import plot_losses
from wordgan.reproduction import yuan_analyses
from wordgan.reproduction.exhibits import Cell, Exhibit, Table
from wordgan.reproduction.experiments import ExperimentRunner, mask_leaks
from wordgan.reproduction.plots import plot_alphabet_size
from wordgan.reproduction.yuan_method import build_method_exhibits
from wordgan.runs.inspect import inspect

logger = logging.getLogger(__name__)

TITLE = "When GloVe meets GAN: Adversarial Language Generation Using Dense Vector Embeddings"
CITATION = "Edwin Yuan, Junkyo Suh and Manish Pandey, Stanford University, 2018"
REFERENCE_LINE_COUNT = 300_000  # about as many as in the paper's test set

_LIKELIHOOD = "Maximum likelihood"
_GAN = "GRU WGAN"
_SAMPLED_GAN = "GRU GAN with a density-ratio critic, sampled decoding"
_BIDIRECTIONAL_GAN = "Bidirectional LSTM WGAN"
_WORD_GAN = "Word-level GRU WGAN"
_PRESS_RATES = (87.7, 54.1, 19.2, 3.8)
_PUBLISHED_RATES = {
    _LIKELIHOOD: (81.5, 52.7, 22.2, 7.1),
    _GAN: (85.1, 58.2, 23.1, 5.2),
    _BIDIRECTIONAL_GAN: (42.5, 14.9, 2.3, 0.0),
}
_SAMPLE_COUNT = 4
_LONG_TEXT_COUNT = 32
_LONG_TEXT_LENGTH = 768
_BEAM_WIDTH = 5


def build_exhibits(
    runner: ExperimentRunner, texts: Sequence[str], reference: Sequence[str] | None
) -> Iterator[Exhibit]:
    """Train the models on `texts`, and yield the exhibits in the paper's order.

    Without `reference`, every second text is held out as one, up to `REFERENCE_LINE_COUNT`.
    """
    if reference is None:
        end = 2 * REFERENCE_LINE_COUNT
        reference = texts[1:end:2]
        texts = [*texts[:end:2], *texts[end:]]
    models = _train_models(runner, texts)
    logger.info("Scoring the models and drawing the figures.")
    seed = runner.seed
    compared_models = {name: models[name] for name in (_LIKELIHOOD, _GAN)}
    samples = {
        name: model.generate(IN_TEST_LINE_COUNT, seed=seed, raw=True) for name, model in models.items()
    }
    yield from build_method_exhibits()
    yield _build_score_exhibit(samples, texts, reference)
    sample_rows = [
        [name, text]
        for name, model in models.items()
        for text in mask_leaks(model, samples[name][:_SAMPLE_COUNT])
    ]
    yield Exhibit(
        "Table 2",
        "Sample text",
        "The first samples of each model. They are not selected for quality.",
        table=Table(["Model", "Sample"], sample_rows),
    )
    yield _build_long_text_exhibit(compared_models, seed)
    yield _build_beam_exhibit(compared_models, seed)
    yield Exhibit(
        "Figure 8",
        "Generator and discriminator losses",
        "The paper finds the scores of real and fake samples strongly correlated, and %-IN-TEST highest "
        "near length 10. Here %-IN-TEST is against the few validation lines, so it is lower than in Table 1.",
        [plot_losses({"": analyze_losses(models[_GAN])})],
    )
    yield yuan_analyses.build_surface_exhibit(models[_GAN], texts, seed)
    yield yuan_analyses.build_state_exhibit(compared_models, seed)
    yield yuan_analyses.build_update_exhibit(compared_models, seed)
    lengths = inspect(TextLines("`source`", texts), recipe="char-gru", seed=seed).lengths()
    yield Exhibit(
        "Figure 12",
        "Number of distinct characters by sequence length",
        f"The paper's corpus has 183 distinct characters, and this one {lengths.characters[-1]}.",
        [plot_alphabet_size(lengths)],
    )
    yield Exhibit(
        "Figure 13", "Not reproduced", "It is in a separate appendix, and the paper does not describe it."
    )
    yield yuan_analyses.build_correlation_exhibit(compared_models, seed)


def _train_models(runner: ExperimentRunner, texts: Sequence[str]) -> dict[str, Model]:
    suffix = runner.scale.recipe_suffix
    models = {_LIKELIHOOD: runner.train_model(f"char-likelihood{suffix}", texts)}
    if suffix:  # char-gru-small departs from the paper's critic, loss and decoding, so it is another row.
        models[_GAN] = runner.train_model("char-gru-greedy-small", texts)
        models[_SAMPLED_GAN] = runner.train_model("char-gru-small", texts)
    else:
        models[_GAN] = runner.train_model("char-gru", texts)
    models[_BIDIRECTIONAL_GAN] = runner.train_model(
        f"char-bilstm{suffix}", texts, {"critic.kind": "bidirectional"}
    )
    models[_WORD_GAN] = runner.train_model(f"word-gru{suffix}", texts, has_vectors=True)
    return models


def _build_score_exhibit(
    samples: Mapping[str, Sequence[str]], texts: Sequence[str], reference: Sequence[str]
) -> Exhibit:
    rows: list[list[Cell]] = [["Press et al. (2017)", "Published", *_PRESS_RATES, None]]
    line_sets = {name: lines for name, lines in samples.items() if name != _WORD_GAN}
    for name, lines in (line_sets | {"Real training text": texts[:IN_TEST_LINE_COUNT]}).items():
        if name in _PUBLISHED_RATES:
            rows.append([name, "Published", *_PUBLISHED_RATES[name], None])
        distinct_count = len({line[:MAX_CHARACTERS] for line in lines})
        rows.append([name, "Here", *compute_in_test_rates(lines, reference).values(), distinct_count])
    return Exhibit(
        "Table 1",
        "%-IN-TEST-n",
        f"The percentage of the distinct word n-grams of {IN_TEST_LINE_COUNT} samples that occur in "
        f"{len(reference):,} reference lines. It grows with the reference, and the paper's has about "
        f"{REFERENCE_LINE_COUNT:,} lines.",
        table=Table(["Model", "Source", *(f"n = {order}" for order in ORDERS), "Distinct lines"], rows),
    )


def _build_long_text_exhibit(models: Mapping[str, Model], seed: int) -> Exhibit:
    rows: list[list[Cell]] = []
    # The GAN is greedy at any temperature, which scales its noise.
    for name, decoding, temperature in (
        (_LIKELIHOOD, "greedy", 0),
        (_LIKELIHOOD, "sampled", 1),
        (_GAN, "greedy", 1),
    ):
        texts = models[name].generate(
            _LONG_TEXT_COUNT, seed=seed, temperature=temperature, length=_LONG_TEXT_LENGTH, raw=True
        )
        rows.append(
            [
                f"{name}, {decoding}",
                compute_loop_scores(texts)["loop-share"],
                *mask_leaks(models[name], texts[:1]),
            ]
        )
    return Exhibit(
        "Figure 6",
        f"Generating {_LONG_TEXT_LENGTH} characters",
        "In the paper, maximum likelihood repeats a phrase and the GAN does not. The repeated fraction is "
        f"that of the characters of {_LONG_TEXT_COUNT} texts.",
        table=Table(["Model", "Repeated fraction", "First text"], rows),
    )


def _build_beam_exhibit(models: Mapping[str, Model], seed: int) -> Exhibit:
    rows: list[list[Cell]] = []
    for name, model in models.items():
        beams = model.beams(_BEAM_WIDTH, seed=seed, length=MAX_CHARACTERS, raw=True)
        texts = mask_leaks(model, [beam.text for beam in beams])
        rows += [[name, beam.scaled_probability, text] for beam, text in zip(beams, texts, strict=True)]
    return Exhibit(
        "Figure 7",
        "Beam search",
        "Each probability is divided by the lowest of its search. The paper finds maximum likelihood more "
        "correct, and the GAN more varied.",
        table=Table(["Model", "Scaled probability", "Text"], rows),
    )
