"""Each stage's batches and losses, without a trainer."""

import math
from itertools import batched, islice, product
from string import ascii_lowercase

import pytest
import torch

from wordgan.generation.corpus_schema import CorpusSchema
from wordgan.io.records import Record
from wordgan.methods.decoder.label_bias_stage import TokenCounts
from wordgan.methods.registry import build_method
from wordgan.recipes.validation import read_recipe
from wordgan.text.corpus import prepare
from wordgan.text.vocabulary import EOS_ID

EXPECTED_UPDATES = {
    "latent": ["glove", "autoencoder", "critic", "generator", "labels"],
    "likelihood": ["glove", "language model", "labels"],
    "matrix": ["glove", "glove", "critic", "generator"],
    "recurrent": ["glove", *["critic", "generator"] * 3],
    "dp-gan": ["glove", "likelihood", "critic", "generator"],
}


@pytest.fixture
def iterate_stages(make_tiny_config, grammar_lines):
    """A function that yields the untrained stages of a recipe, with two labels if it supports labels."""

    def iterate(name):
        recipe = read_recipe(name, make_tiny_config(name)["settings"])
        labels = ("even", "odd") if "label" in recipe.capabilities else (None, None)
        records = [Record(line, labels[index % 2]) for index, line in enumerate(grammar_lines)]
        corpus = prepare(records, recipe.text, seed=0)
        schema = CorpusSchema(
            corpus.vocabulary, len(corpus.vocabulary), corpus.max_length, corpus.labels, False
        )
        torch.manual_seed(0)
        for spec in build_method(recipe.resolve_defaults(corpus), schema).build_stages(corpus, seed=0):
            stage = spec.build()
            yield stage
            with torch.no_grad():
                stage.validate()
                stage.finish()

    return iterate


def find_stage(stages, update_name):
    return next(stage for stage in stages if stage.updates[0].name == update_name)


def test_every_update_has_finite_losses_and_a_gradient_for_its_optimizer(recipe, iterate_stages):
    update_names = []
    for stage in iterate_stages(recipe):
        for update in stage.updates:
            update_names.append(update.name)
            losses = update.compute_losses(update.sample_batch(0))
            assert all(loss.ndim == 0 and loss.isfinite() for loss in losses.values()), update.name
            parameters = [
                parameter for group in update.optimizer.param_groups for parameter in group["params"]
            ]
            gradients = torch.autograd.grad(losses["loss"], parameters, allow_unused=True)
            assert any(gradient is not None and gradient.any() for gradient in gradients), update.name
    assert update_names == EXPECTED_UPDATES[recipe]


def test_likelihood_batch_depends_only_on_the_iteration(iterate_stages):
    stage = find_stage(iterate_stages("likelihood"), "language model")
    first, second, repeated = (stage.sample_batch(iteration).token_ids for iteration in (0, 1, 0))
    assert first.tolist() == repeated.tolist() != second.tolist()
    assert (first[:, -1] == EOS_ID).all()


def test_likelihood_loss_is_the_summed_nll_over_the_mean_batch_size(iterate_stages):
    stage = find_stage(iterate_stages("likelihood"), "language model")
    batch = stage.sample_batch(0)
    expected = stage.online_networks.eval().compute_line_nll(batch).sum() / stage.batches.mean_token_count
    assert stage.compute_losses(batch)["loss"].item() == pytest.approx(expected.item(), rel=1e-4)


def test_label_bias_batches_cycle_through_the_labels_with_equal_totals(iterate_stages):
    stage = find_stage(iterate_stages("likelihood"), "labels")
    batches = list(map(stage.sample_batch, range(3)))
    assert [counts.label for counts in batches] == [0, 1, 0]
    assert batches[0].generated.sum().item() == pytest.approx(batches[0].real.sum().item(), rel=1e-4)


def test_label_bias_gradient_is_the_log_ratio_of_the_counts(iterate_stages):
    stage = find_stage(iterate_stages("likelihood"), "labels")
    real, generated = torch.ones(2, stage.bias.shape[1])
    real[2] = 9
    generated[3] = 9
    stage.compute_losses(TokenCounts(1, 100, 100, real, generated))["loss"].backward()
    log_ratio = math.log((9 + stage.settings.smoothing) / (1 + stage.settings.smoothing))
    assert stage.bias.grad[1, 2:5].tolist() == pytest.approx([-log_ratio, log_ratio, 0])
    assert not stage.bias.grad[0].any()


@pytest.mark.parametrize(
    ("name", "update_name"), [("latent", "autoencoder"), ("likelihood", "language model")]
)
def test_decoder_update_reads_no_values_on_the_host(iterate_stages, name, update_name):
    stage = find_stage(iterate_stages(name), update_name)
    batch = stage.sample_batch(0)
    stage.online_networks.to("meta")  # Its tensors have no values, so a synchronization raises.
    loss = stage.compute_losses(batch._make(tensor.to("meta") for tensor in batch))["loss"]
    loss.backward()
    assert stage.online_networks.embedding.residual.grad.is_meta


def test_default_batch_of_long_lines_is_limited_in_tokens():
    lines = [f"{'a ' * index}{'b ' * (1000 - index)}".strip() for index in range(100)]
    recipe = read_recipe("latent", {"text.keep_identifiers": True})
    assert recipe.resolve_defaults(prepare(lines, recipe.text, seed=0)).decoder.batch == 8


@pytest.mark.parametrize(
    ("word_count", "settings", "expected"),
    [(1000, {}, 18), (26_000, {}, 9), (26_000, {"decoder.epochs": 30}, 30)],
)
def test_default_epochs_fall_with_a_large_vocabulary(word_count, settings, expected):
    words = ["".join(letters) for letters in islice(product(ascii_lowercase, repeat=4), word_count)]
    lines = [" ".join(line) for step in (10, 20) for line in batched(words, step, strict=True)]
    recipe = read_recipe("latent", {"text.keep_identifiers": True, "text.unit": "word", **settings})
    corpus = prepare(lines, recipe.text, seed=0)
    assert recipe.resolve_defaults(corpus).decoder.epochs == pytest.approx(expected, rel=0.1)
