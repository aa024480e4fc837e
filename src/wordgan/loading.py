"""Opening a model directory."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

import torch

from wordgan.errors import WordganError
from wordgan.generation.corpus_schema import CorpusSchema
from wordgan.methods.method import NO_PARTS, Parts
from wordgan.methods.registry import build_method
from wordgan.model import Model
from wordgan.recipes.files import flatten_config
from wordgan.recipes.schema.base import COMMON_SAMPLING_SETTINGS, Recipe
from wordgan.recipes.validation import update_recipe, validate_recipe
from wordgan.runtime.arrays import convert_to_tensors
from wordgan.runtime.devices import SkipInitialization, fork_rng, select_device
from wordgan.storage.files import create_corrupt_file_error
from wordgan.storage.metadata import ModelMetadata, compute_vocabulary_fingerprint
from wordgan.storage.model_directory import ModelDirectory
from wordgan.text.vocabulary import Vocabulary


def load(
    directory: str | PathLike[str],
    *,
    device: str | None = None,
    settings: Mapping[str, Any] | None = None,
    parts: Parts = NO_PARTS,
) -> Model:
    """Return the model saved in `directory`, by this or any earlier release.

    device     Such as "cpu" or "cuda". By default the first available of CUDA, MPS and the CPU.
    settings   Overrides of the sampling settings, such as {"decoder.cutoff": 0}.
    parts      The custom components that the model was trained with, since a directory holds no code.
    """
    model_directory = ModelDirectory(directory)
    metadata = model_directory.read_metadata()
    weights = convert_to_tensors(model_directory.read_weights(metadata))
    if "generator" in metadata.custom_components and not parts.generator:
        raise WordganError(
            f"{model_directory} has a custom generator. Open it in Python, with wordgan.load(..., parts=...)."
        )
    recipe = _override_sampling_settings(validate_recipe(metadata.recipe), settings or {})
    vocabulary = model_directory.read_vocabulary(metadata)
    # Networks on the meta device take the file's tensors, so no setting can allocate more memory than those.
    # A custom network may have tensors outside its state dict, so it needs real storage.
    build_device = torch.device("cpu" if parts.list_names() else "meta")
    with fork_rng(0, torch.device("cpu")), build_device, SkipInitialization():
        method = build_method(recipe, build_schema(metadata, vocabulary), parts)
    try:
        method.networks.load_state_dict(weights, assign=True)
    except RuntimeError as error:
        if parts.list_names():
            raise WordganError(
                f"`parts` does not match the weights in {model_directory}. Pass the original ones."
            ) from error
        raise create_corrupt_file_error(model_directory.weights_path) from error
    method.networks.to(select_device(device))
    update = {
        "recipe": recipe.model_dump(mode="json"),
        "vocabulary_fingerprint": compute_vocabulary_fingerprint(vocabulary.tokens),  # Format 1 has none.
    }
    return Model(
        metadata.model_copy(update=update),
        method,
        model_directory.read_filters(metadata),
        log=model_directory.read_log(),
        snapshots=dict.fromkeys(model_directory.list_snapshots(), model_directory),
        final_metrics=None if settings else model_directory.read_final_metrics(),
    )


def resolve_model(model: Model | str | PathLike[str]) -> Model:
    """Return `model` itself, or the model that is saved in that directory."""
    return model if isinstance(model, Model) else load(model)


def build_schema(metadata: ModelMetadata, vocabulary: Vocabulary) -> CorpusSchema:
    return CorpusSchema(
        vocabulary,
        metadata.corpus_vocabulary_size,
        metadata.max_length,
        metadata.label_counts,
        metadata.has_prompts,
    )


def _override_sampling_settings(recipe: Recipe, overrides: Mapping[str, Any]) -> Recipe:
    updated_recipe = update_recipe(recipe, overrides)
    valid_keys = (*recipe.sampling_settings, *COMMON_SAMPLING_SETTINGS)
    for key, value in flatten_config(overrides).items():
        if key not in valid_keys:
            raise WordganError(f"{key} can't be changed after training. These can: {', '.join(valid_keys)}.")
        # None stands for a value that is chosen from the corpus, which is no longer available.
        if value is None and flatten_config(recipe.model_dump())[key] is not None:
            raise WordganError(f"{key} must have a value, got None. Omit it to keep the model's own.")
    return updated_recipe
