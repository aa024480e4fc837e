import csv
import os
import shutil
import signal
from collections import Counter
from statistics import fmean

import numpy as np
import pytest
import torch

import wordgan
from wordgan.critic.calibration import solve_length_exponent
from wordgan.critic.network import REALISM
from wordgan.critic.rejection import convert_to_acceptance
from wordgan.generation.sampler import Condition
from wordgan.metrics.detector import compute_auc
from wordgan.storage.metadata import Budget
from wordgan.training.budget import TrainerState, allocate_steps
from wordgan.training.stage import StageSpec


@pytest.fixture(scope="module")
def train_with_critic(grammar_lines, make_tiny_config, critic_settings):
    def train(out=None, recipe="likelihood", source=grammar_lines, steps=30, settings=None, **options):
        config = make_tiny_config(recipe, **critic_settings | (settings or {}))
        return wordgan.train(source, out, steps=steps, **config, **options)

    return train


@pytest.fixture(scope="module")
def critic_model_directory(tmp_path_factory, train_with_critic):
    """An undertrained generator, whose lines the critic can tell from real ones."""
    directory = tmp_path_factory.mktemp("critic") / "model"
    train_with_critic(directory)
    return directory


def compute_realism(model, texts):
    return model.method.contextual_critic.compute_calibrated_logits(texts)[:, REALISM]


@pytest.mark.parametrize("rate", [0.01, 0.5, 0.99])
@pytest.mark.parametrize("log_weights", [[0.0], [3.0, 3.0], [-50.0, 0.0, 1.0, 80.0]])
def test_acceptance_has_requested_mean_and_follows_weights(log_weights, rate):
    acceptance = convert_to_acceptance(np.array(log_weights), rate)
    assert acceptance.mean() == pytest.approx(rate)
    assert acceptance.tolist() == sorted(acceptance)
    assert acceptance.max() <= 1


def test_length_exponent_restores_mean_length():
    lengths = np.arange(20, 80)
    log_weights = -np.log(lengths)
    assert solve_length_exponent(log_weights, lengths, lengths.mean(), 0.5) == pytest.approx(1)
    assert solve_length_exponent(np.zeros(3), np.full(3, 10), 20, 0.5) == 0


def test_critic_separates_real_from_generated_lines(critic_model_directory, grammar_lines):
    model = wordgan.load(critic_model_directory)
    generated = model.generate(200, seed=0, raw=True)
    assert compute_auc(compute_realism(model, grammar_lines), compute_realism(model, generated)) > 0.7


def test_rejection_sampling_raises_realism(critic_model_directory):
    model = wordgan.load(critic_model_directory)
    unchecked_model = wordgan.load(critic_model_directory, settings={"discriminator.acceptance_rate": 1})
    accepted, unchecked = (variant.generate(300, seed=0) for variant in (model, unchecked_model))
    assert compute_auc(compute_realism(model, accepted), compute_realism(model, unchecked)) > 0.6
    assert model.generate(300, seed=0) == accepted
    assert model.rejections(200, seed=0)["critic"] > 0.1
    assert model.rejections(200, seed=0, temperature=0.9)["critic"] == 0
    assert unchecked_model.rejections(200, seed=0)["critic"] == 0


def test_rejection_sampling_keeps_label_shares(train_with_critic, grammar_lines, tmp_path):
    with (tmp_path / "rows.csv").open("w", newline="") as file:
        rows = [(line, "bbba"[index % 4]) for index, line in enumerate(grammar_lines)]
        csv.writer(file).writerows([("text", "label"), *rows])
    model = train_with_critic(source=tmp_path / "rows.csv", label_column="label")
    assert model.rejections(100, seed=0)["critic"] > 0
    assert Counter(row["label"] for row in model.rows(100, seed=0))["a"] == pytest.approx(25, abs=2)


def test_critic_stage_runs_for_every_method(train_with_critic, recipe):
    model = train_with_critic(recipe=recipe, steps=12, settings={"discriminator.batch_size": 16})
    assert model.log[-1]["stage"] == "critic"
    assert model.method.contextual_critic.network.weight.any()


def test_resumed_critic_stage_matches_uninterrupted_run(train_with_critic, critic_model_directory, tmp_path):
    critic_steps = []

    def interrupt_at_third_step(progress):
        critic_steps.extend([progress.step] if progress.stage == "critic" else [])
        if len(critic_steps) == 3:
            os.kill(os.getpid(), signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        train_with_critic(tmp_path, progress=interrupt_at_third_step)
    resumed = train_with_critic(tmp_path, resume=True).method.networks.state_dict()
    expected = wordgan.load(critic_model_directory).method.networks.state_dict()
    torch.testing.assert_close(resumed, expected, rtol=0, atol=0)


def test_train_continues_without_unavailable_encoder(train_with_critic, tmp_path, caplog):
    model = train_with_critic(steps=5, settings={"discriminator.encoder": str(tmp_path / "absent")})
    assert "without a critic" in caplog.text
    assert model.metadata.recipe["discriminator"]["enabled"] is False


def test_generate_names_setting_when_encoder_is_missing(train_with_critic, encoder_directory, tmp_path):
    copied_encoder = shutil.copytree(encoder_directory, tmp_path / "encoder")
    train_with_critic(tmp_path / "model", settings={"discriminator.encoder": str(copied_encoder)})
    shutil.rmtree(copied_encoder)
    with pytest.raises(wordgan.WordganError, match=r"discriminator\.acceptance_rate=1"):
        wordgan.load(tmp_path / "model").generate(1)
    assert wordgan.load(
        tmp_path / "model", settings={"discriminator.encoder": str(encoder_directory)}
    ).generate(1)


def test_fine_tuning_raises_for_method_without_policy(train_with_critic):
    with pytest.raises(wordgan.WordganError, match="must be 0 for the method likelihood"):
        train_with_critic(settings={"discriminator.generator_learning_rate": 0.001})


def test_fine_tuning_raises_reward(grammar_lines, language_model_directory, critic_settings):
    """The base model knows every line, and the corpus has only those without the commonest first word."""
    [(word, _)] = Counter(line.split()[0] for line in grammar_lines).most_common(1)
    corpus = [line for line in grammar_lines if word not in line.split()]

    def train(learning_rate):
        settings = critic_settings | {
            "adapter.learning_rate": 1e-9,
            "adapter.bias_learning_rate": 1e-9,
            "discriminator.budget_weight": 200,
            "discriminator.batch_size": 16,
            "discriminator.acceptance_rate": 1,
            "discriminator.generator_learning_rate": learning_rate,
        }
        return wordgan.train(corpus, base_model=language_model_directory, steps=30, settings=settings)

    frozen, fine_tuned = train(0), train(0.003)
    before, after = (
        fmean(compute_realism(frozen, model.generate(200, seed=0))) for model in (frozen, fine_tuned)
    )
    assert after > before + 0.2
    log_probabilities = fine_tuned.method.build_policy().compute_log_probabilities(
        corpus[:2], [Condition()] * 2
    )
    assert (log_probabilities < 0).tolist() == [True, True]


@pytest.mark.parametrize(("steps", "expected"), [(1000, [980, 20]), (100, [96, 4]), (2, [1, 1])])
def test_step_budget_gives_critic_a_bounded_fraction(steps, expected):
    specs = [
        StageSpec("generator", None, 1, 1),
        StageSpec("critic", None, 0.4, 20, 20, step_budget_fraction=0.04),
    ]
    assert allocate_steps(Budget(steps=steps), specs, TrainerState()) == expected
    state = TrainerState(step=expected[0])
    state.start_stage(1)
    assert allocate_steps(Budget(steps=steps), specs, state) == expected[1:]
