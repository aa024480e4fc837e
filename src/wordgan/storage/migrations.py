"""Conversion of the files of earlier formats, in memory, to the current one.

Format 2 renamed fields and tensors, keyed optimizer state by parameter name, and added fingerprints that tie
each file to model.json.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from wordgan.storage.files import Arrays
from wordgan.storage.metadata import ModelMetadata

# Pairs of a regular expression and its replacement, which are applied to a state dict's keys in order.
type Renames = Sequence[tuple[str, str]]

_METADATA_FIELDS = {
    "corpus_words": "corpus_vocabulary_size",
    "labels": "label_counts",
    "prompts": "has_prompts",
    "own_parts": "custom_components",
}
_FILTER_KEYS = {"lines": "line_hashes", "stretches": "ngram_bits", "stretch_length": "ngram_length"}
_TRAINER_STATE_FIELDS = {
    "stage": "stage_index",
    "validations": "validation_count",
    "extended": "is_extension",
}
_GLOVE_PARAMETERS = {"words": "word_embeddings", "contexts": "context_embeddings"}

_FEEDFORWARD_RENAMES: Renames = (
    (r"(\.gated)?\.expand\.", ".feedforward.up_projection."),
    (r"(\.gated)?\.contract\.", ".feedforward.down_projection."),
)
_DECODER_RENAMES: Renames = (
    *_FEEDFORWARD_RENAMES,
    (r"^label_bonus$", "label_bias"),
    (r"^table\.given$", "embedding.features"),
    (r"^table\.own$", "embedding.residual"),
    (r"^table\.", "embedding."),
    (r"^context\.labels", "condition_encoder.label_embeddings"),
    (r"^context\.reader\.recurrence\.", "condition_encoder.prompt_encoder.gru."),
    (r"^context\.reader\.digest\.", "condition_encoder.prompt_encoder.projection."),
    (r"^decoder\.recurrence\.", "decoder.gru."),
    (r"^decoder\.query\.", "decoder.query_projection."),
    (r"^decoder\.choice\.group_vectors$", "decoder.head.cluster_embeddings"),
    (r"^decoder\.choice\.members$", "decoder.head.cluster_tokens"),
    (r"^decoder\.choice\.first_of$", "decoder.head.cluster_ids"),
    (r"^decoder\.choice\.second_of$", "decoder.head.cluster_offsets"),
    (r"^decoder\.choice\.first_bias$", "decoder.head.cluster_bias"),
    (r"^decoder\.choice\.second_bias$", "decoder.head.token_bias"),
    (r"^decoder\.choice\.first_prior$", "decoder.head.cluster_log_counts"),
    (r"^decoder\.choice\.second_prior$", "decoder.head.token_log_counts"),
    (r"^shift$", "latent.offset"),
    (r"^encoder\.subject\.", "latent.encoder.projection."),
    (r"^encoder\.lengths$", "latent.encoder.length_moments"),
    (r"^encoder\.moments$", "latent.encoder.projection_moments"),
    (r"^space\.means$", "latent.gaussian.mean_weights"),
    (r"^space\.factor$", "latent.gaussian.cholesky_factor"),
    (r"^generator\.correction\.", "latent.generator.mlp."),
    (r"^critic\.score\.", "latent.critic.mlp."),
)
_QUANTIZED_MATRIX_RENAMES: Renames = (
    *_FEEDFORWARD_RENAMES,
    (r"^own_vectors\.", "fitted_vectors."),
    (r"^rows$", "codebook"),
    (r"^generator\.words$", "generator.codebook"),
    (r"^generator\.bonus$", "generator.logit_bias"),
    (r"^generator\.length_shares$", "generator.length_cdf"),
    (r"^(generator|critic)\.(query|taste)\.", r"\1.context_encoder."),
    (r"(?<=\.context_encoder\.)words", "window_projection"),
    (r"(?<=\.context_encoder\.)ends", "position_embeddings"),
    (r"(?<=\.context_encoder\.)labels", "label_embeddings"),
)
_RECURRENT_RENAMES: Renames = (
    (r"^symbols\.prior$", "representation.logit_bias"),
    (r"^symbols\.", "representation."),
    (r"^critic\.forwards\.", "critic.forward_cell."),
    (r"^critic\.backwards\.", "critic.backward_cell."),
    (r"^critic\.score\.", "critic.output."),
    (r"^critic\.taste\.", "critic.projection."),
    (r"(?<=cell\.)fusion", "input_projection"),
    (r"(?<=cell\.)input_weights", "input_to_gates"),
    (r"(?<=cell\.)state_weights", "hidden_to_gates"),
)
_RENAMES_BY_METHOD = {
    "latent": _DECODER_RENAMES,
    "likelihood": _DECODER_RENAMES,
    "matrix": _QUANTIZED_MATRIX_RENAMES,  # They match no key of its other networks.
    "recurrent": _RECURRENT_RENAMES,
    "dp-gan": _RECURRENT_RENAMES,
}


def migrate_metadata(content: dict[str, Any]) -> dict[str, Any]:
    """Return the content of a model.json in the current format."""
    if content["format_version"] > 1:
        return content
    new_fields = {"format_version": 2, "initial_format_version": 1, "vocabulary_fingerprint": None}
    return _rename_keys(content, _METADATA_FIELDS) | new_fields


def migrate_array_file(
    kind: str, arrays: Arrays, header: dict[str, Any], metadata: ModelMetadata
) -> tuple[Arrays, dict[str, Any]]:
    """Return the arrays and header of a file in the current format.

    `kind` is "weights" (for a snapshot too), "filters" or "checkpoint".
    """
    if "format_version" in header:
        return arrays, header
    attributes = header["notes"]
    if kind == "filters":
        arrays = _rename_keys(arrays, _FILTER_KEYS) | {
            "span_hashes": np.zeros(0, np.int64),
            "span_lengths": np.zeros(0, np.int64),
        }
        attributes = _rename_keys(attributes, _FILTER_KEYS)
    elif kind == "checkpoint":
        arrays = {_migrate_checkpoint_key(key, arrays, metadata): array for key, array in arrays.items()}
        attributes = {
            "state": _rename_keys(attributes["position"], _TRAINER_STATE_FIELDS),
            "log": attributes["log"],
        }
    else:
        arrays = {_migrate_weight_key(key, metadata): array for key, array in arrays.items()}
    return arrays, {"corpus_fingerprint": metadata.corpus_fingerprint, "attributes": attributes}


def name_indexed_parameters[T](state: Mapping[str, T], parameter_names: Sequence[str]) -> dict[str, T]:
    """Return one optimizer's `state` with format 1's keys "INDEX.KEY" converted to "PARAMETER/KEY".

    Format 1 did not store the order of the parameters, so `parameter_names` comes from the live optimizer.
    The networks of its methods must therefore keep the order in which they register their parameters.
    """
    return {
        re.sub(r"^(\d+)\.", lambda match: f"{parameter_names[int(match[1])]}/", key): value
        for key, value in state.items()
    }


def _migrate_weight_key(key: str, metadata: ModelMetadata) -> str:
    if key.startswith("generator.") and "generator" in metadata.custom_components:
        return key
    for pattern, replacement in _RENAMES_BY_METHOD[metadata.recipe["method"]]:
        key = re.sub(pattern, replacement, key)
    return key


def _migrate_checkpoint_key(key: str, arrays: Arrays, metadata: ModelMetadata) -> str:
    section, _, name = key.partition("/")
    match section:
        case "model" | "best":
            return f"{section}/{_migrate_weight_key(name, metadata)}"
        case "random":
            return f"rng/{name}"
        case "scratch":
            return f"auxiliary/{_migrate_auxiliary_key(name, arrays, metadata)}"
    return key


def _migrate_auxiliary_key(key: str, arrays: Arrays, metadata: ModelMetadata) -> str:
    """Rename a key of a stage's auxiliary module, whose kind follows from the checkpoint's `arrays`."""
    if "scratch/word_vectors.vectors" in arrays:  # a copy of all the networks
        return _migrate_weight_key(key, metadata)
    if "scratch/contexts" in arrays:  # GloVe
        return _GLOVE_PARAMETERS.get(key, key)
    # The online generator. A custom critic follows it in a module list, and has no renames.
    prefix = "0." if "critic" in metadata.custom_components else ""
    if not key.startswith(prefix):
        return key
    full_key = _migrate_weight_key(f"generator.{key.removeprefix(prefix)}", metadata)
    return prefix + full_key.partition("generator.")[2]


def _rename_keys[T](mapping: Mapping[str, T], new_names: Mapping[str, str]) -> dict[str, T]:
    return {new_names.get(key, key): value for key, value in dict(mapping).items()}
