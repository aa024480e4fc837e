import torch

from wordgan.decoding.loop import UNCONSTRAINED_ID, DecodingSetup, decode_tokens


class CountdownDecoder:
    """Outputs its state and decrements it, so a line ends when it reaches 0, which is EOS."""

    def step(self, state, token_ids):
        return (state[0] - 1,), state[0]

    def sample_tokens(self, state, outputs, token_sampler, allow_eos):
        return outputs.clamp(min=0 if allow_eos else 1)


def build_setup(initial_values):
    return DecodingSetup(CountdownDecoder(), (torch.tensor(initial_values),), None)


def test_each_line_keeps_its_state_when_others_end():
    sequences = decode_tokens(build_setup([2, 0, 3, 9]), 4)
    assert sequences.tolist() == [[2, 1, 0, 0], [0, 0, 0, 0], [3, 2, 1, 0], [9, 8, 7, 6]]


def test_no_line_ends_before_min_length():
    assert decode_tokens(build_setup([0, 3]), 4, min_length=2).tolist() == [[1, 1, 0, 0], [3, 2, 1, 0]]


def test_forced_ids_replace_only_their_positions():
    forced_ids = torch.tensor([[UNCONSTRAINED_ID, UNCONSTRAINED_ID], [UNCONSTRAINED_ID, 7]])
    assert decode_tokens(build_setup([0, 3]), 4, forced_ids=forced_ids).tolist() == [[0] * 4, [3, 7, 1, 0]]


def test_step_callback_gets_the_unfinished_lines_first():
    calls = []

    def record_step(position, rows, state, outputs):
        calls.append((rows.tolist(), outputs[: len(rows)].tolist()))

    decode_tokens(build_setup([2, 0, 3]), 4, on_step=record_step)
    assert calls == [([0, 1, 2], [2, 0, 3]), ([0, 2], [1, 2]), ([0, 2], [0, 1]), ([2], [0])]
