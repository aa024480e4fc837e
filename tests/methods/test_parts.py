import signal

import numpy as np
import pytest
import torch
from torch import nn

import wordgan
from wordgan import Parts, WordganError
from wordgan.objectives.adversarial import WassersteinGradientPenalty
from wordgan.storage.model_directory import ModelDirectory


class AttentionCritic(nn.Module):
    def __init__(self, length, width):
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(width, 8),
            nn.TransformerEncoderLayer(8, 2, 16, dropout=0, batch_first=True),
            nn.Flatten(),
            nn.Linear(8 * length, 1),
            nn.Flatten(0),
        )

    def forward(self, samples):
        return self.layers(samples)


class GruCritic(nn.Module):
    def __init__(self, length, width):
        super().__init__()
        self.gru = nn.GRU(width, 8, batch_first=True)

    def forward(self, samples):
        return self.gru(samples)[0][:, -1].sum(dim=1)


class ElmanGenerator(nn.Module):
    def __init__(self, width, hidden_size):
        super().__init__()
        self.cell = nn.RNNCell(width, hidden_size)
        self.output = nn.Linear(hidden_size, width)

    def forward(self, tokens, state):
        state = self.cell(tokens, state)
        return self.output(state), state


class LabeledObjective(WassersteinGradientPenalty):
    def generator_loss(self, critic, real, fake):
        return super().generator_loss(critic, real, fake) | {"marker": torch.tensor(7.0)}


def build_matrix_generator(length, width):
    return nn.Sequential(nn.Linear(128, length * width), nn.Unflatten(1, (length, width)))


def build_latent_critic(width):
    return nn.Sequential(nn.Linear(width, 8), nn.Tanh(), nn.Linear(8, 1), nn.Flatten(0))


PARTS = {
    "matrix": Parts(build_matrix_generator, AttentionCritic, LabeledObjective(10)),
    "recurrent": Parts(ElmanGenerator, AttentionCritic, LabeledObjective(10)),
    "latent": Parts(nn.Linear, build_latent_critic, LabeledObjective(10)),
}


def assert_same_weights(model, expected_model):
    torch.testing.assert_close(
        model.method.networks.state_dict(), expected_model.method.networks.state_dict()
    )


@pytest.mark.parametrize("method", PARTS)
def test_custom_components_train_resume_and_have_a_loss_surface(
    method, grammar_lines, make_tiny_config, tmp_path
):
    def interrupt_last_stage(progress):
        if progress.step == 38:
            signal.raise_signal(signal.SIGINT)

    parts = PARTS[method]
    config = make_tiny_config(method) | {"steps": 40, "parts": parts}
    expected = wordgan.train(grammar_lines, **config)
    assert expected.log[-1]["generator/marker"] == 7
    with pytest.raises(KeyboardInterrupt):
        wordgan.train(grammar_lines, tmp_path, progress=interrupt_last_stage, **config)
    wordgan.train(grammar_lines, tmp_path, resume=True, **config)
    model = wordgan.load(tmp_path, parts=parts)
    assert_same_weights(model, expected)
    assert model.generate(5, seed=0, raw=True) == expected.generate(5, seed=0, raw=True)
    surface, expected_surface = (
        wordgan.analyze_surface(source, grammar_lines, points=3) for source in (model, expected)
    )
    np.testing.assert_allclose(surface.loss, expected_surface.loss, rtol=1e-4)
    assert (surface.loss > surface.without_penalty).all()


@pytest.mark.parametrize("teacher_forcing", [True, False])
def test_custom_recurrent_networks_are_both_updated(teacher_forcing, grammar_lines, make_tiny_config):
    def train_networks(learning_rate):
        settings = {"critic.teacher_helping": teacher_forcing, "gan.learning_rate": learning_rate}
        config = make_tiny_config("recurrent", **settings) | {"parts": Parts(ElmanGenerator, GruCritic)}
        return wordgan.train(grammar_lines, steps=8, **config).method.networks

    first, second = map(train_networks, (1e-3, 1e-6))
    assert not torch.equal(first.generator.module.cell.weight_hh, second.generator.module.cell.weight_hh)
    assert not torch.equal(*(networks.custom_critic.module.gru.weight_hh_l0 for networks in (first, second)))


@pytest.mark.parametrize("critic", [AttentionCritic, GruCritic])
def test_custom_critic_has_a_second_derivative_on_a_gpu(critic, gpu, grammar_lines, make_tiny_config):
    config = make_tiny_config("recurrent") | {"parts": Parts(critic=critic), "device": gpu}
    assert wordgan.train(grammar_lines, steps=8, **config).log[-1]["critic/penalty"] > 0


def test_model_opens_without_its_critic_code_and_keeps_its_weights(grammar_lines, make_tiny_config, tmp_path):
    parts = Parts(critic=AttentionCritic)
    expected = wordgan.train(
        grammar_lines, tmp_path / "run", steps=4, parts=parts, **make_tiny_config("matrix")
    )
    model = wordgan.load(tmp_path / "run")
    with pytest.raises(WordganError, match=r"needs the model's custom critic.*parts="):
        wordgan.analyze_surface(model, grammar_lines)
    model.save(tmp_path / "copy")
    assert_same_weights(wordgan.load(tmp_path / "copy", parts=parts), expected)


def test_model_without_stored_critic_weights_opens_but_has_no_surface(
    grammar_lines, make_tiny_config, tmp_path
):
    parts = Parts(critic=AttentionCritic)
    metadata = wordgan.train(
        grammar_lines, tmp_path, steps=4, parts=parts, **make_tiny_config("matrix")
    ).metadata
    directory = ModelDirectory(tmp_path)
    weights = directory.read_weights(metadata)
    directory.write_weights(metadata, {name: weights[name] for name in weights if "custom" not in name})
    wordgan.load(tmp_path, parts=parts).save(tmp_path / "copy")
    model = wordgan.load(tmp_path / "copy", parts=parts)
    assert len(model.generate(3, raw=True)) == 3
    with pytest.raises(WordganError, match="no stored weights"):
        wordgan.analyze_surface(model, grammar_lines)


@pytest.mark.parametrize("name", ["generator", "critic"])
def test_parts_rejects_a_module_in_place_of_a_factory(name):
    with pytest.raises(
        WordganError, match=f"Parts.{name} must be a function or class.*got a Linear instance"
    ):
        Parts(**{name: nn.Linear(2, 2)})


def test_parts_rejects_an_objective_class():
    with pytest.raises(WordganError, match="must be an instance of Objective"):
        Parts(objective=LabeledObjective)


def test_parts_are_rejected_by_a_method_without_a_critic(grammar_lines):
    with pytest.raises(WordganError, match="These do: latent, matrix, recurrent"):
        wordgan.train(grammar_lines, recipe="likelihood", parts=Parts(critic=GruCritic))
