import signal

import pytest
import torch

import wordgan
from wordgan import WordganError
from wordgan.generation.corpus_schema import CorpusSchema
from wordgan.methods.registry import build_method
from wordgan.recipes.files import list_recipe_names
from wordgan.recipes.validation import read_recipe
from wordgan.text.sequences import TokenSequences
from wordgan.text.vocabulary import SPECIAL_TOKENS, Vocabulary
from wordgan.training.adversarial import AdversarialStage
from wordgan.training.step import run_training_step

PAPER_RECIPES = [name for name in list_recipe_names() if name.startswith(("char-", "word-"))]
SHORT_SCHEDULE = {"curriculum.lengths": [2], "curriculum.last_weight": 1, "text.max_length": 12}
SMALL_GAN = {"generator.hidden": 8, "gan.batch": 4, "gan.critic_steps": 2, "gan.generator_steps": 2}
SMALL_DECODER = {"decoder.width": 8, "decoder.hidden": 8}
SEQUENCES = TokenSequences.from_lists([[2, 3, 4, 5, 6]])


def make_small_config(name, **settings):
    sizes = SMALL_DECODER if "likelihood" in name else SMALL_GAN
    return {"recipe": name, "vectors": "fitted", "settings": SHORT_SCHEDULE | sizes | settings}


def build_character_method(name, settings, vocabulary_size=10):
    letters = [chr(0x100 + index) for index in range(vocabulary_size - len(SPECIAL_TOKENS))]
    schema = CorpusSchema(Vocabulary("char", [*SPECIAL_TOKENS, *letters]), vocabulary_size, 32, {}, False)
    return build_method(read_recipe(name, settings), schema)


@pytest.mark.parametrize("name", PAPER_RECIPES)
def test_paper_recipe_trains_and_generates(name, grammar_lines):
    model = wordgan.train(grammar_lines, steps=4, **make_small_config(name))
    lines = model.generate(20, seed=0, raw=True)
    assert len(set(lines)) > 1
    assert max(len(line if "char" in name else line.split()) for line in lines) <= 12
    assert model.rejections(20, seed=0)["cut off"] == 0
    assert [record["stage"] for record in model.log if "in-test-1" in record][:2] == ["length 2", "length 12"]


def test_parameter_counts_match_the_paper():
    networks = build_character_method("char-gru", {}, vocabulary_size=183).networks
    counts = [sum(map(torch.numel, module.parameters())) for module in (networks.generator, networks.critic)]
    assert counts == [1_762_487 - 512, 1_668_609]  # EOS is the first input, in place of a learned vector.


@pytest.mark.parametrize("teacher_forcing", [True, False])
@pytest.mark.parametrize("variable_length", [True, False])
@pytest.mark.parametrize(
    ("name", "objective"), [("char-gru", "relativistic"), ("char-bilstm", "wasserstein-penalty")]
)
def test_critic_scores_the_prefixes_that_the_settings_select(
    name, objective, teacher_forcing, variable_length, monkeypatch
):
    settings = {
        "critic.teacher_helping": teacher_forcing,
        "critic.variable_length": variable_length,
        "gan.objective": objective,
        "critic.prefixes": "shared",
    }
    method = build_character_method(name, SMALL_GAN | settings)
    networks = method.networks
    build_prefix_scorer = networks.critic.build_prefix_scorer
    calls = []

    def record_call(*arguments):
        calls.append(arguments)
        return build_prefix_scorer(*arguments)

    monkeypatch.setattr(networks.critic, "build_prefix_scorer", record_call)
    task = method.build_adversarial_task(SEQUENCES, 3)
    batch = task.sample_batch(networks.generator, 2)
    task.compute_critic_losses(batch)["loss"].backward()
    loss = task.compute_generator_losses(batch)["loss"]
    sequences, position_mask = calls[-1]
    assert position_mask[:, 0].tolist() == [variable_length, variable_length, True]
    assert torch.equal(sequences[:, 0], networks.representation(torch.tensor([2, 3, 4]))) == teacher_forcing
    assert torch.autograd.grad(loss, networks.generator.output.weight)[0].any()


@pytest.mark.parametrize(("choice", "is_applied"), [("sampled", True), ("greedy", False)])
def test_density_ratio_critic_subtracts_the_generators_log_probability(choice, is_applied):
    method = build_character_method("char-gru-small", SMALL_GAN | {"generator.choice": choice})
    networks = method.networks
    task = method.build_adversarial_task(SEQUENCES, 3)
    batch = task.sample_batch(networks.generator, 2)
    network_scores = networks.critic.build_prefix_scorer(*batch.conditions)(batch.real)
    # Without a corpus, the token frequencies are uniform.
    log_ratios = (0.1 / batch.fake[batch.real.bool()]).log()
    expected = network_scores + log_ratios if is_applied else network_scores
    torch.testing.assert_close(task.bind_critic(batch)(batch.real), expected)


def test_input_gain_scales_only_the_input_projections():
    states = []
    for gain in (1, 3):
        torch.manual_seed(0)
        method = build_character_method("char-gru-small", SMALL_GAN | {"generator.input_gain": gain})
        states.append(method.networks.state_dict())
    for name, weights in states[0].items():
        torch.testing.assert_close(states[1][name], 3 * weights if "input_projection" in name else weights)


@pytest.mark.parametrize("cell", ["press-gru", "gru"])
def test_only_memory_units_keep_the_initial_noise(cell):
    torch.manual_seed(0)
    settings = {"generator.cell": cell, "generator.input_gain": 1, "generator.memory_fraction": 0.25}
    cell = build_character_method("char-gru", SMALL_GAN | settings).networks.generator.cell
    input_projections = cell.build_input_projection()(torch.eye(10)[torch.randint(10, (32, 200))])
    (hidden,) = cell.unroll(input_projections, (torch.randn(200, 8),))
    retention = (hidden[0] * hidden[-1]).mean(dim=0)
    assert (retention > 0.5).tolist() == [True] * 2 + [False] * 6


def test_critic_and_generator_take_their_own_numbers_of_updates():
    method = build_character_method("char-gru", SMALL_GAN | {"gan.generator_steps": 5})
    stage = AdversarialStage(method.build_adversarial_task(SEQUENCES), method.recipe.gan)
    run_training_step(stage, 0, 1.0, method.device)
    counts = {update.name: next(iter(update.optimizer.state.values()))["step"] for update in stage.updates}
    assert counts == {"critic": 2, "generator": 5}


def test_snapshots_are_preserved_by_resume_and_save(grammar_lines, make_tiny_config, tmp_path):
    def generate_at_stage(model, stage):
        return model.at_stage(stage).generate(5, seed=0, raw=True)

    def interrupt_second_length(progress):
        if progress.stage == "length 4":
            signal.raise_signal(signal.SIGINT)

    config = make_tiny_config("recurrent") | {"steps": 24}
    expected = wordgan.train(grammar_lines, **config)
    max_length = expected.metadata.max_length
    with pytest.raises(KeyboardInterrupt):
        wordgan.train(grammar_lines, tmp_path / "run", progress=interrupt_second_length, **config)
    interrupted = wordgan.load(tmp_path / "run")
    assert interrupted.generate(5, seed=0, raw=True) == generate_at_stage(expected, 2)
    with pytest.raises(WordganError, match=r"It has 2\."):
        interrupted.at_stage(max_length)

    wordgan.train(grammar_lines, tmp_path / "run", resume=True).save(tmp_path / "copy")
    copy = wordgan.load(tmp_path / "copy")
    assert generate_at_stage(copy, 2) == generate_at_stage(expected, "2") != generate_at_stage(copy, 4)
    assert generate_at_stage(copy, 4) == generate_at_stage(expected, 4)
    assert generate_at_stage(copy, max_length) == expected.generate(5, seed=0, raw=True)
    with pytest.raises(WordganError, match=f"no stage 3. It has 2, 4, {max_length}"):
        copy.at_stage(3)


@pytest.mark.parametrize("name", ["char-gru", "char-lstm", "char-bilstm"])
def test_gradient_penalty_has_a_second_derivative_on_a_gpu(name, gpu, grammar_lines):
    config = make_small_config(name, **{"critic.teacher_helping": False})
    assert wordgan.train(grammar_lines, steps=4, device=gpu, **config).log[-1]["critic/penalty"] > 0


def test_padded_samples_are_left_padded_prefixes_with_one_generated_token():
    method = build_character_method("char-gru", SMALL_GAN | {"critic.prefixes": "padded"})
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        batch = method.build_adversarial_task(SEQUENCES, 3).sample_batch(method.networks.generator, 64)
    assert set(map(tuple, batch.real.argmax(dim=2).tolist())) == {(0, 0, 2), (0, 2, 3), (2, 3, 4)}
    assert set(map(tuple, batch.fake[:, :-1].argmax(dim=2).tolist())) == {(0, 0), (0, 2), (2, 3)}
    assert not torch.equal(batch.real[:, :-1], batch.fake[:, :-1])
    assert set(batch.real[:, 0].sum(dim=1).tolist()) == {0, 1}
    torch.testing.assert_close(batch.fake[:, -1].sum(dim=1), torch.ones(64))
    assert (batch.fake[:, -1] > 0).all()
