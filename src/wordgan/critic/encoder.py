"""The critic's input: contextual word vectors of a frozen pretrained encoder, averaged over a line."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from wordgan.errors import WordganError
from wordgan.networks.pooling import pool_hidden_states
from wordgan.networks.pretrained import load_pretrained_model, load_tokenizer, pin_model

# The layers that are read, as fractions of the depth. The last ones are specialized to the pretraining task.
_LAYER_FRACTIONS = (0.33, 0.67)
_MAX_TOKEN_COUNT = 128


class LineEncoder:
    def __init__(
        self, name: str, revision: str | None, layer_fractions: Sequence[float] = _LAYER_FRACTIONS
    ) -> None:
        with torch.device("cpu"):
            self._tokenizer = load_tokenizer(name, revision)
            self._model = load_pretrained_model(name, "encoder", revision)
        config = self._model.config
        self._layers = [round(fraction * config.num_hidden_layers) for fraction in layer_fractions]
        for module in self._model.modules():
            # The blocks above the last one that is read would only cost time.
            if isinstance(module, nn.ModuleList) and len(module) == config.num_hidden_layers:
                del module[max(*self._layers, 1) :]
                break
        self._max_length = min(_MAX_TOKEN_COUNT, getattr(config, "max_position_embeddings", _MAX_TOKEN_COUNT))
        self.feature_count: int = len(self._layers) * config.hidden_size

    def encode(self, texts: Sequence[str], device: torch.device) -> Tensor:
        """Return the features [len(texts), feature_count] of `texts`, on `device`."""
        sequences = []
        if texts:
            sequences = self._tokenizer(list(texts), truncation=True, max_length=self._max_length)[
                "input_ids"
            ]
        return pool_hidden_states(self._model.to(device), sequences, self._layers)


def load_trained_encoder(
    name: str,
    revision: str | None,
    feature_count: int | None,
    hint: str,
    layer_fractions: Sequence[float] = _LAYER_FRACTIONS,
) -> LineEncoder:
    """Return the encoder that a saved classifier reads, or raise a `WordganError` that ends with `hint`."""
    try:
        encoder = LineEncoder(*pin_model(name, revision), layer_fractions)
    except WordganError as error:
        raise WordganError(f"The model's encoder is unavailable. {error} {hint}") from error
    if encoder.feature_count != feature_count:
        raise WordganError(
            f"The encoder {name} is not the one that the model was trained with: it gives "
            f"{encoder.feature_count} features, expected {feature_count}. {hint}"
        )
    return encoder
