import numpy as np
import pytest
import torch
from torch import nn

import wordgan
from wordgan.analysis.activations import Correlation, record_activations
from wordgan.generation.config import GenerationConfig
from wordgan.generation.sampler import Condition
from wordgan.text.vocabulary import EOS_ID


@torch.no_grad()
def test_recorded_gates_reconstruct_output_of_pytorch_gru(get_saved_model_path):
    method = wordgan.load(get_saved_model_path("latent"), device="cpu").method
    setup = method.build_sampler(GenerationConfig(seed=3, length=9)).prepare_decoding([Condition()])
    token_ids, activations = record_activations(setup, length=9)

    decoder, (initial_hidden, conditioning, *_), _ = setup
    previous_ids = torch.cat([torch.tensor([EOS_ID]), token_ids[:-1]])
    conditioning = conditioning - decoder.conditioning_deltas[previous_ids].cumsum(0)
    inputs = torch.cat([decoder.decoder_step.embeddings[previous_ids], conditioning], dim=1)
    gru: nn.GRU = method.networks.decoder.gru
    expected, _ = gru(inputs, initial_hidden)
    np.testing.assert_allclose(activations["hidden"], expected, atol=1e-5)

    previous_hidden = torch.cat([initial_hidden, expected[:-1]])
    input_term = (inputs @ gru.weight_ih_l0.T + gru.bias_ih_l0).chunk(3, dim=1)[2].numpy()
    hidden_term = (previous_hidden @ gru.weight_hh_l0.T + gru.bias_hh_l0).chunk(3, dim=1)[2].numpy()
    candidate = np.tanh(input_term + activations["reset"] * hidden_term)
    update = activations["update"]
    np.testing.assert_allclose(
        update * previous_hidden.numpy() + (1 - update) * candidate, expected, atol=1e-5
    )


def test_products_sum_cross_correlation_over_three_lags():
    hidden = np.random.default_rng(0).normal(size=(20, 3))
    expected = [[np.correlate(a, b, "full")[18:21].sum() for b in hidden.T] for a in hidden.T]
    np.testing.assert_allclose(Correlation.from_hidden_states(hidden).products, expected)


def test_correlation_is_scale_invariant_and_zero_for_constant_unit():
    signal = np.sin(np.arange(500) / 20)
    hidden = np.stack([signal, 9 - 50 * signal, np.full(500, 10.0)], axis=1)
    assert Correlation.from_hidden_states(hidden).matrix[0].tolist() == pytest.approx([1, -1, 0], abs=0.01)
