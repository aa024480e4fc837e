"""Packing, the adapter and cached decoding must give the logits of a plain forward pass."""

import itertools

import pytest
import torch

from wordgan.decoding.kv_cache import assign_slots
from wordgan.decoding.prefix_tree import PrefixTreeDecoder, sample_continuations, search_continuations
from wordgan.networks.language_model import AdaptedLanguageModel
from wordgan.networks.lora import LoraAdapter
from wordgan.networks.packing import IGNORED_TARGET, Example, pack_examples

ARCHITECTURES = ["llama", "mistral", "gpt2", "bloom"]


def build_adapted_model(base, output_ids):
    torch.manual_seed(0)
    adapter = LoraAdapter(base, rank=2, block_fraction=0.5).requires_grad_(False)
    for update in adapter.updates:
        update.up.normal_(std=0.3)
    return AdaptedLanguageModel(base, adapter, torch.randn(base.config.vocab_size), torch.tensor(output_ids))


def compute_last_logits(model, ids):
    input_ids = torch.tensor([ids])
    return model.compute_logits(input_ids, attention_mask=torch.ones_like(input_ids))[0, -1]


def test_pack_examples_stores_a_common_prefix_once():
    examples = [Example([1, 2, 3], [IGNORED_TARGET, 3, 9]), Example([1, 2, 4], [IGNORED_TARGET, 4, 9])]
    batch = pack_examples(examples, torch.device("cpu"))
    assert batch.input_ids.tolist() == [1, 2, 3, 4]
    assert batch.position_ids.tolist() == [0, 1, 2, 2]
    assert batch.ancestor_mask[3].tolist() == [True, True, False, True]
    assert batch.target_nodes.tolist() == [1, 2, 1, 3]


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_target_logits_equal_those_of_separate_sequences(build_base_model, architecture):
    model = build_adapted_model(build_base_model(architecture), range(1, 60))
    sequences = [[1, 2, 3, 4], [1, 2, 5], [6, 7, 8, 9, 10]]
    logits, _ = model.compute_target_logits([Example(ids, ids) for ids in sequences])
    expected = [compute_last_logits(model, ids[: end + 1]) for ids in sequences for end in range(len(ids))]
    torch.testing.assert_close(logits, torch.stack(expected), atol=1e-4, rtol=1e-4)
    assert model.supports_packing == (architecture != "bloom")


def test_adapter_changes_logits_and_leaves_base_model_unchanged(build_base_model):
    base = build_base_model()
    input_ids = torch.tensor([[1, 2, 3]])
    expected = base(input_ids).logits
    adapter = LoraAdapter(base, rank=2, block_fraction=0.5)
    with adapter.attach():
        assert torch.equal(base(input_ids).logits, expected)
        torch.nn.init.normal_(adapter.updates[0].up)
        assert not torch.allclose(base(input_ids).logits, expected)
    assert torch.equal(base(input_ids).logits, expected)
    assert len(adapter.updates) == 7  # the linear layers of one of the two blocks


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_decoder_logits_equal_uncached_logits_as_leaves_split_and_end(build_base_model, architecture):
    model = build_adapted_model(build_base_model(architecture), range(1, 60))
    sequences = [[1, 2, 3], [4], [5, 6]]
    decoder = PrefixTreeDecoder(model, sequences)
    for leaf_count in [5, 7, 7, 3, 6, 9, 4, 4, 4, 2, 3, 1]:
        parents = torch.randint(len(sequences), [leaf_count])
        tokens = torch.randint(59, [leaf_count])
        decoder.extend(parents, tokens)
        sequences = [
            [*sequences[parent], token + 1] for parent, token in zip(parents, tokens.tolist(), strict=True)
        ]
    expected = torch.stack([compute_last_logits(model, ids) for ids in sequences])
    torch.testing.assert_close(decoder.logits, expected, atol=1e-3, rtol=1e-3)


def test_assign_slots_keeps_first_children_in_their_parents_slots():
    assert assign_slots(torch.tensor([2, 0, 0, 7])).tolist() == [2, 0, 1, 3]


def test_sampled_lines_with_a_shared_leaf_follow_the_given_distribution(build_base_model):
    decoder = PrefixTreeDecoder(build_adapted_model(build_base_model(), [1, 2, 3]), [[1]])
    lines = sample_continuations(
        decoder,
        torch.zeros(4000, dtype=torch.long),
        lambda decoder: torch.tensor([0.5, 0.5, 0.0]).expand(len(decoder.logits), -1),
        end_index=0,
        max_length=2,
        rng=torch.Generator().manual_seed(0),
    )
    outcomes = [([], False), ([1], False), ([1, 1], False), ([1, 1], True)]
    fractions = [[line[:2] for line in lines].count(outcome) / len(lines) for outcome in outcomes]
    assert fractions == pytest.approx([0.5, 0.25, 0.125, 0.125], abs=0.025)


def test_beam_search_finds_the_most_probable_lines(build_base_model):
    model = build_adapted_model(build_base_model(), [1, 2, 3])

    def compute_log_probability(tokens):
        ids = [1, *(token + 1 for token in tokens)]
        steps = enumerate([*tokens, 0], start=1)
        return sum(compute_last_logits(model, ids[:end]).log_softmax(0)[token].item() for end, token in steps)

    lines = [list(tokens) for length in range(4) for tokens in itertools.product([1, 2], repeat=length)]
    results = search_continuations(PrefixTreeDecoder(model, [[1]]), lambda decoder: decoder.logits, 0, 3, 12)
    expected = sorted(lines, key=compute_log_probability, reverse=True)[:5]
    assert [line.tokens for line in results[:5]] == expected
    assert results[0].log_probability == pytest.approx(compute_log_probability(expected[0]), abs=1e-4)


def test_line_ends_after_a_final_token(build_base_model):
    lines = sample_continuations(
        PrefixTreeDecoder(build_adapted_model(build_base_model(), [1, 2, 3]), [[1]]),
        torch.zeros(50, dtype=torch.long),
        lambda decoder: torch.tensor([0.0, 0.5, 0.5]).expand(len(decoder.logits), -1),
        end_index=0,
        max_length=30,
        rng=torch.Generator().manual_seed(0),
        final_indices=[2],
    )
    assert all(line.tokens == [1] * (len(line.tokens) - 1) + [2] for line in lines)
    assert not any(line.is_truncated for line in lines)
