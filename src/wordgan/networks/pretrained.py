"""Loading of transformers models and tokenizers, from the Hugging Face Hub or a directory.

Only safetensors weights are read, and code from a model's repository is never run.
"""

import json
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import blake2b
from pathlib import Path
from typing import Literal

import torch
from huggingface_hub import constants as hub_constants
lazy import huggingface_hub
lazy import transformers

from wordgan.errors import WordganError, summarize_error
from wordgan.paths import expand_path

logger = logging.getLogger(__name__)

ModelKind = Literal["causal", "masked", "encoder"]
ModelName = str | os.PathLike[str]

_AUTO_CLASSES = {"causal": "AutoModelForCausalLM", "masked": "AutoModelForMaskedLM", "encoder": "AutoModel"}
_WEIGHT_FILES = ("model.safetensors", "model.safetensors.index.json")
_CAUSALITY_TOLERANCE = 1e-2
_MAX_TIMEOUT_SECONDS = 24 * 60 * 60
_PROBE_TIMEOUT_SECONDS = 5
_FINGERPRINT_STRIDE = 101


def pin_model(name: ModelName, revision: str | None = None) -> tuple[str, str | None]:
    """Return a directory's absolute path and None, or a repository's id and the commit of `revision`.

    A cached model needs no connection. Otherwise, raise `WordganError` within seconds if the Hub does not
    answer: a download would retry for minutes.
    """
    source = _resolve_source(name)
    if Path(source).is_dir():
        return str(Path(source).resolve()), None
    with _translate_errors(source):
        for file_name in _WEIGHT_FILES:
            cached_path = huggingface_hub.try_to_load_from_cache(source, file_name, revision=revision)
            if isinstance(cached_path, str):
                return source, Path(cached_path).parent.name
        url = huggingface_hub.hf_hub_url(source, "config.json", revision=revision)
        huggingface_hub.get_hf_file_metadata(url, timeout=_PROBE_TIMEOUT_SECONDS)
        # Only a download by `revision` records its commit in the cache, which the lookup above needs.
        with _limit_hub_timeout():
            config_path = huggingface_hub.hf_hub_download(source, "config.json", revision=revision)
    logger.info(f"Downloading {source} from the Hugging Face Hub. It is cached for later runs.")
    return source, Path(config_path).parent.name


def compute_fingerprint(model: torch.nn.Module, tokenizer: transformers.PreTrainedTokenizerBase) -> str:
    """Return a hash of the tokenizer's vocabulary and of a regular sample of every weight tensor."""
    digest = blake2b(json.dumps(tokenizer.get_vocab(), sort_keys=True).encode(), digest_size=8)
    # The hashes are sorted, because a release of transformers may rename or reorder the tensors.
    samples = (
        parameter.flatten()[::_FINGERPRINT_STRIDE].numpy().tobytes() for parameter in model.parameters()
    )
    digest.update(b"".join(sorted(blake2b(sample).digest() for sample in samples)))
    return digest.hexdigest()


def load_tokenizer(name: ModelName, revision: str | None = None) -> transformers.PreTrainedTokenizerBase:
    """Return the tokenizer of `name`, a repository on the Hub or a directory, at the git `revision`."""
    source = _resolve_source(name)
    with _translate_errors(source), _limit_hub_timeout():
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            source, revision=revision, trust_remote_code=False
        )
    # Without tokenizer files, transformers builds an empty tokenizer from config.json.
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise WordganError(f"The model {source} has no tokenizer files. Save its tokenizer beside it.")
    return tokenizer


def load_pretrained_model(
    name: ModelName, kind: ModelKind, revision: str | None = None
) -> transformers.PreTrainedModel:
    """Return the model `name` at the git `revision`: frozen, in eval mode, in float32, on the CPU.

    `kind` selects the head: "causal" predicts the next token, "masked" predicts masked tokens, and
    "encoder" has none. Raise `WordganError` if the model cannot be loaded or is not of that kind.
    """
    source = _resolve_source(name)
    with _translate_errors(source), _limit_hub_timeout(), _hide_load_report():
        config = transformers.AutoConfig.from_pretrained(source, revision=revision, trust_remote_code=False)
        if kind == "causal" and _is_masked_model(config):
            raise _create_not_causal_error(source)
        _validate_safetensors(source, revision)
        # This setting would name another weights file, which may be a pickle.
        config.transformers_weights = None
        model, loading_info = getattr(transformers, _AUTO_CLASSES[kind]).from_pretrained(
            source,
            config=config,
            revision=revision,
            use_safetensors=True,
            trust_remote_code=False,
            dtype=torch.float32,
            output_loading_info=True,
        )
    # transformers initializes missing weights at random. Only a pooler is optional: nothing here uses it.
    if missing_keys := sorted(key for key in loading_info["missing_keys"] if not key.startswith("pooler.")):
        raise WordganError(
            f"The model {source} has no weights for {missing_keys[0]}. Name a complete {kind} model."
        )
    model.eval().requires_grad_(False)
    if kind == "causal" and not _is_causal(model):
        raise _create_not_causal_error(source)
    return model


def _resolve_source(name: ModelName) -> str:
    """Return the expanded path if `name` is a directory, and otherwise `name` as a repository id."""
    path = expand_path(name)
    if path.is_dir():
        return str(path)
    if path.exists() or path.is_absolute() or os.fspath(name).startswith((".", "~")):
        raise WordganError(f"{name} is not a directory. Name a model's directory, or a model on the Hub.")
    return os.fspath(name)


def _validate_safetensors(source: str, revision: str | None) -> None:
    """Raise `WordganError` unless `source` has safetensors weights.

    If they are missing, `from_pretrained` asks the Hub to open a conversion pull request on the repository.
    """
    for file_name in _WEIGHT_FILES:
        if transformers.utils.cached_file(
            source, file_name, revision=revision, _raise_exceptions_for_missing_entries=False
        ):
            return
    raise WordganError(
        f"Found no {_WEIGHT_FILES[0]} for the model {source}. Other weight formats can run code and are "
        "never loaded. Name a model with safetensors weights, or check the connection."
    )


def _is_masked_model(config: transformers.PreTrainedConfig) -> bool:
    is_decoder = getattr(config, "is_decoder", False)
    return type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING and not is_decoder


def _is_causal(model: transformers.PreTrainedModel) -> bool:
    """Return whether the logits at a position are independent of the next token."""
    input_ids = torch.tensor([[0, 1], [0, 2]])
    logits = model(input_ids=input_ids, attention_mask=torch.ones_like(input_ids)).logits[:, 0]
    return torch.allclose(logits[0], logits[1], atol=_CAUSALITY_TOLERANCE)


def _create_not_causal_error(source: str) -> WordganError:
    return WordganError(
        f"The model {source} is not a causal language model: it sees the tokens that it is to predict. "
        "Name a causal model, such as distilbert/distilgpt2."
    )


@contextmanager
def _translate_errors(source: str) -> Iterator[None]:
    try:
        yield
    except WordganError, MemoryError:
        raise
    # The HTTP client, hf_xet, tokenizers and safetensors raise errors with no other common base class.
    except Exception as error:
        raise WordganError(
            f"Cannot load the model {source}: {summarize_error(error)}. "
            "Check the name and the connection, or name a directory."
        ) from error


@contextmanager
def _hide_load_report() -> Iterator[None]:
    """Hide transformers' bar and table of unused weights within the block. A download keeps its bar."""
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    hook = transformers.logging.set_tqdm_hook(
        lambda tqdm, args, kwargs: tqdm(*args, **kwargs | {"disable": True})
    )
    try:
        yield
    finally:
        transformers.logging.set_tqdm_hook(hook)
        transformers.logging.set_verbosity(verbosity)


@contextmanager
def _limit_hub_timeout() -> Iterator[None]:
    """Cap HF_HUB_ETAG_TIMEOUT within the block: above 2**31 ms, each new connection raises OverflowError."""
    timeout = hub_constants.HF_HUB_ETAG_TIMEOUT
    hub_constants.HF_HUB_ETAG_TIMEOUT = min(timeout, _MAX_TIMEOUT_SECONDS)
    try:
        yield
    finally:
        hub_constants.HF_HUB_ETAG_TIMEOUT = timeout
