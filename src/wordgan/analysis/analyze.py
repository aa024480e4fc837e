"""The public analyses of a trained model. `wordgan.draw` turns each result into a figure."""

from collections.abc import Iterator
from copy import deepcopy
from itertools import islice
from os import PathLike
from typing import Any

import numpy as np
import torch
from torch import Tensor

from wordgan.analysis.activations import Activations, Correlation, record_activations
from wordgan.analysis.curves import TrainingCurves
from wordgan.analysis.surface import LossSurface, compute_loss_surface
from wordgan.errors import WordganError
from wordgan.generation.config import BeamOptions, GenerationConfig
from wordgan.generation.sampler import Condition
from wordgan.io.records import ReadOptions, Source, read_texts
from wordgan.loading import resolve_model
from wordgan.methods.sampling import AutoregressiveSampler
from wordgan.model import Model
from wordgan.networks.custom import CustomCritic
from wordgan.storage.files import create_corrupt_file_error
from wordgan.storage.model_directory import ModelDirectory
from wordgan.text.sequences import TokenSequences
from wordgan.text.tokenization import strip_joiners
from wordgan.validation import validate_range, validate_seed

type ModelOrPath = Model | str | PathLike[str]

_MAX_SAMPLING_ATTEMPTS = 20
_MAX_REAL_LINE_COUNT = 5000
_MAX_POINT_COUNT = 501
_MIN_SPAN = 1e-6
_MAX_SPAN = 100
_DEFAULT_SPAN = 0.25
_DEFAULT_NORMALIZED_SPAN = 1.0


def analyze_gates(
    model: ModelOrPath,
    *,
    stage: int | str | None = None,
    length: int = 128,
    seed: int = 0,
    temperature: float | None = None,
    raw: bool = False,
) -> Activations:
    """Return a GRU's reset gates, update gates and hidden states while it generates `length` tokens.

    `stage` selects a snapshot, as in `Model.at_stage`. `seed` and `temperature` are those of `generate`.
    Unless `raw` is true, a text that contains corpus text or an identifier is sampled again.
    """
    model = _resolve_stage(model, stage)
    recordings = _iterate_recordings(model, length, seed, temperature)
    for token_ids, activations in islice(recordings, _MAX_SAMPLING_ATTEMPTS):
        if "update" not in activations:
            raise WordganError(
                "The gate analysis is for GRUs, which this model lacks. Analyze its correlation instead."
            )
        texts = model.vocabulary.decode(token_ids[None].cpu().numpy())
        if raw or not model.filters.check_texts(texts, model.metadata.max_length).leak_mask[0]:
            tokens = [strip_joiners(model.vocabulary.tokens[token_id]) for token_id in token_ids.tolist()]
            return Activations(tokens, **activations)
    raise WordganError(
        f"All {_MAX_SAMPLING_ATTEMPTS} sampled texts contained corpus text or an identifier. "
        "Raise `temperature`, or allow them with `raw=True`."
    )


def analyze_correlation(
    model: ModelOrPath,
    *,
    stage: int | str | None = None,
    length: int = 128,
    seed: int = 0,
    temperature: float | None = None,
) -> Correlation:
    """Return the cross-correlation of the hidden units while `model` generates `length` tokens.

    The options are those of `analyze_gates`.
    """
    _, activations = next(_iterate_recordings(_resolve_stage(model, stage), length, seed, temperature))
    return Correlation.from_hidden_states(activations["hidden"])


def analyze_surface(
    model: ModelOrPath,
    train: Source,
    *,
    stage: int | str | None = None,
    points: int = 21,
    span: float | None = None,
    filter_normalised: bool = False,
    batch: int = 16,
    seed: int = 0,
    **options: Any,
) -> LossSurface:
    """Return the critic's loss on a grid along two random directions in a GAN's parameter space.

    train               The real lines. `options` are those of `read_texts`.
    stage               A snapshot, as in `Model.at_stage`.
    points              The number of grid points along each direction.
    span                The largest offset. By default 0.25, or 1 with `filter_normalised`.
    filter_normalised   Scales each row of a direction to the norm of that row of the weights.
    batch               The batch size.
    seed                Determines the directions, the batch and the noise.
    """
    if span is None:
        span = _DEFAULT_NORMALIZED_SPAN if filter_normalised else _DEFAULT_SPAN
    validate_range("points", points, 3, _MAX_POINT_COUNT)
    validate_range("span", span, _MIN_SPAN, _MAX_SPAN)
    validate_range("batch", batch, 2, _MAX_REAL_LINE_COUNT)
    validate_seed(seed)
    model = _resolve_stage(model, stage)
    _validate_custom_components(model)
    if model.controls & {"label", "prompt"}:
        raise WordganError("The loss surface is for models without labels or prompts. Train one without.")
    texts = list(islice(read_texts(train, ReadOptions.from_kwargs(options)), _MAX_REAL_LINE_COUNT))
    if not texts:
        raise WordganError("`train` contains no lines. Pass the training text.")

    max_length = model.metadata.max_length
    sequences = TokenSequences.from_lists(map(model.vocabulary.encode, texts)).truncate(max_length)
    method = deepcopy(model.method)
    method.networks.eval()
    task = method.build_adversarial_task(sequences, _get_curriculum_length(stage, max_length))
    if task is None:
        raise WordganError("The loss surface is for GANs, and this model has no critic.")
    return compute_loss_surface(task, np.linspace(-span, span, points), batch, filter_normalised, seed)


def analyze_losses(model: ModelOrPath) -> TrainingCurves:
    """Return the training curves of `model`. A directory may belong to an unfinished run."""
    if isinstance(model, Model):
        return TrainingCurves.from_log(model.log)
    model_directory = ModelDirectory(model)
    model_directory.read_metadata()  # Raises if this is not a model directory.
    try:
        return TrainingCurves.from_log(model_directory.read_log())
    except (KeyError, TypeError, ValueError) as error:
        raise create_corrupt_file_error(model_directory.log_path) from error


def _resolve_stage(model: ModelOrPath, stage: int | str | None) -> Model:
    """Return `model`, loaded if it is a path, at the end of `stage` if one is given."""
    model = resolve_model(model)
    return model if stage is None else model.at_stage(stage)


def _validate_custom_components(model: Model) -> None:
    """Raise `WordganError` unless `model` has the critic and the objective that it was trained with."""
    method = model.method
    if missing_names := sorted(set(model.metadata.custom_components) - set(method.parts.list_names())):
        raise WordganError(
            f"The loss surface needs the model's custom {' and '.join(missing_names)}. "
            "Open it in Python, with wordgan.load(..., parts=...)."
        )
    if any(
        isinstance(module, CustomCritic) and not module.has_weights for module in method.networks.children()
    ):
        raise WordganError("The model has no stored weights for that custom critic. Train it with `parts`.")


def _get_curriculum_length(stage: int | str | None, max_length: int) -> int | None:
    """Return the sequence length that `stage` was trained at, or None if it was trained on whole lines."""
    if stage is not None and str(stage).isdigit() and int(stage) < max_length:
        return int(stage)
    return None


@torch.no_grad()
def _iterate_recordings(
    model: Model, length: int, seed: int, temperature: float | None
) -> Iterator[tuple[Tensor, dict[str, np.ndarray]]]:
    """Yield the result of `record_activations` for one new line after another, from one random stream."""
    options = {"length": length, "seed": seed, "temperature": temperature}
    sampler = model.method.build_sampler(GenerationConfig.from_options(options, BeamOptions))
    if not isinstance(sampler, AutoregressiveSampler):
        raise WordganError(
            f"This analysis needs a recurrent network, which the method {model.method.recipe.method} lacks. "
            "Use a model of the method latent, likelihood, recurrent or dp-gan."
        )
    condition = Condition(label=0 if model.labels else None)
    while True:
        yield record_activations(sampler.prepare_decoding([condition]), length)
