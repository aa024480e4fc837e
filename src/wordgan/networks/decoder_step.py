"""One position of a `Decoder` in eval mode, with its weights regrouped for decoding."""

from functools import partial

import torch
from torch import Tensor
from torch.nn import functional as F

from wordgan.networks.cells import GruGates, compute_gru_gates
from wordgan.networks.decoder import Decoder
from wordgan.networks.feedforward import apply_swiglu
from wordgan.networks.int8_linear import Linear, build_linear
from wordgan.runtime.kernel_cache import pad_to_bucket_size


class DecoderStep:
    """Computes what `Decoder.forward` does for one position, with fewer operations and no gradient.

    The GRU, the query projection and the feed-forward layer all read the inputs, so one product serves all
    three. The lines of a batch share most of their tokens, so each distinct token is projected only once.
    """

    @torch.no_grad()
    def __init__(self, decoder: Decoder, embeddings: Tensor, allow_int8: bool) -> None:
        """`embeddings` is [vocabulary_size, embedding_dim], in the dtype in which to compute."""
        self.embeddings = embeddings
        self.head = decoder.head
        gru = decoder.gru
        input_weight, hidden_weight, input_bias, hidden_bias = gru.parameters()
        build_layer = partial(_build_layer, dtype=embeddings.dtype, allow_int8=allow_int8)
        query_weights = decoder.query_projection.weight.split([gru.hidden_size, decoder.conditioning_dim], 1)
        input_weights = [input_weight, F.pad(query_weights[1], (decoder.embedding_dim, 0))]
        output_weights = [query_weights[0]]
        output_biases = [decoder.query_projection.bias]
        self._down_layer: Linear | None = None
        if feedforward := decoder.feedforward:
            input_weights.append(feedforward.up_projection.weight[:, gru.hidden_size :])
            output_weights.append(feedforward.up_projection.weight[:, : gru.hidden_size])
            output_biases.append(feedforward.up_projection.bias)
            self._down_layer = build_layer(*feedforward.down_projection.parameters())
        token_weight, conditioning_weight = torch.cat(input_weights).tensor_split([decoder.embedding_dim], 1)
        self._token_layer = build_layer(token_weight, torch.cat([input_bias, *output_biases]))
        self._conditioning_weight = conditioning_weight.T.to(embeddings.dtype).contiguous()
        self._hidden_layer = build_layer(hidden_weight, hidden_bias)
        self._output_layer = build_layer(torch.cat(output_weights), None)
        self._cluster_layer = build_layer(*self.head.build_cluster_layer(self.embed_tokens))

    def embed_tokens(self, token_ids: Tensor) -> Tensor:
        return F.embedding(token_ids, self.embeddings)

    def __call__(self, hidden: Tensor, token_ids: Tensor, conditioning: Tensor) -> tuple[GruGates, Tensor]:
        """Return the GRU's gates and next state, and the queries [n, embedding_dim].

        `hidden` is [n, hidden_size], `token_ids` [n] are the previous tokens, and `conditioning` is
        [n, conditioning_dim].
        """
        unique_ids, inverse_indices = token_ids.unique(return_inverse=True)
        token_projections = self._token_layer(self.embed_tokens(pad_to_bucket_size(unique_ids)))
        projections = F.embedding(inverse_indices, token_projections)
        projections.addmm_(conditioning.to(projections.dtype), self._conditioning_weight)
        gate_inputs, output_inputs = projections.tensor_split([3 * hidden.shape[1]], dim=1)

        hidden = hidden.to(projections.dtype)
        gates = compute_gru_gates(gate_inputs, self._hidden_layer(hidden), hidden)
        outputs = self._output_layer(gates.hidden).add_(output_inputs)
        queries, feedforward_inputs = outputs.tensor_split([self.embeddings.shape[1]], dim=1)
        if self._down_layer:
            queries = self._down_layer(apply_swiglu(feedforward_inputs)).add_(queries)
        return gates, queries

    def compute_cluster_logits(self, queries: Tensor) -> Tensor:
        """Return the logits of all clusters, [n, shortlist_size + tail_count]."""
        return self._cluster_layer(queries)[:, : len(self.head.cluster_bias)]


def _build_layer(weight: Tensor, bias: Tensor | None, dtype: torch.dtype, allow_int8: bool) -> Linear:
    return build_linear(weight.detach().to(dtype), bias if bias is None else bias.detach(), allow_int8)
