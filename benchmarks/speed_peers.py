"""The peers of speed.py. Each imports only what it needs, and loading or building a model is not timed."""

import gzip
from functools import partial
from itertools import islice, repeat
from pathlib import Path
from statistics import mean

from speed_timing import Result, dispatch_worker, time_call, time_repeated_calls

SEQUENCE_LENGTH = 32
BATCH_SIZE = 64
TIMED_PREFIXES = (3, 12, 21, 30)  # Their mean is that of 1 to 32.


def time_markovify(corpus: str, line_count: int, timed_count: int) -> Result:
    import markovify

    with (gzip.open if corpus.endswith(".gz") else open)(corpus, "rt", encoding="utf-8") as file:
        model = markovify.NewlineText(file.read()).compile(inplace=True)
    sentences = filter(None, (model.make_sentence() for _ in repeat(None)))
    return {"seconds": time_call(lambda: list(islice(sentences, timed_count))) * line_count / timed_count}


def time_distilgpt2(corpus: str, line_count: int, timed_count: int) -> Result:
    """Fine-tuning changes only where lines end, so each gets as many tokens as a mean line of the corpus."""
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    name = "distilbert/distilgpt2"
    has_bfloat16 = torch.cpu._is_avx512_bf16_supported()
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModelForCausalLM.from_pretrained(
        name, dtype=torch.bfloat16 if has_bfloat16 else torch.float32
    )
    token_count = round(mean(map(len, tokenizer(Path(corpus).read_text().splitlines()).input_ids))) + 1
    start_ids = torch.full((timed_count, 1), tokenizer.eos_token_id)
    options = {"attention_mask": torch.ones_like(start_ids), "pad_token_id": tokenizer.eos_token_id}
    generate = partial(model.generate, start_ids, do_sample=True, **options)
    generate(max_new_tokens=1)
    seconds = time_call(lambda: tokenizer.batch_decode(generate(max_new_tokens=token_count)))
    return {"seconds": seconds * line_count / timed_count}


def time_bleu(samples: str, references: str) -> Result:
    from fast_bleu import BLEU, SelfBLEU

    lines, reference_lines = (
        [*map(str.split, Path(path).read_text().splitlines())] for path in (samples, references)
    )
    weights = {order: (1 / order,) * order for order in range(2, 6)}
    return {
        "seconds": time_call(
            lambda: (BLEU(reference_lines, weights).get_score(lines), SelfBLEU(lines, weights).get_score())
        )
    }


def time_wgan_1d(bfloat16: bool) -> Result:
    import torch
    from speed_networks import build_wgan_1d, build_wgan_gp_updates

    generator, critic = build_wgan_1d(length=50, width=50, noise_dim=128, channels=64)
    real = torch.randn(BATCH_SIZE, 50, 50)
    updates = build_wgan_gp_updates(
        generator, critic, real, lambda: generator(torch.randn(BATCH_SIZE, 128)), bfloat16
    )
    return {"seconds": 5 * time_repeated_calls(updates[0]) + time_repeated_calls(updates[1])}


def time_char_gru(alphabet_size: int, bfloat16: bool) -> Result:
    """Each length of prefix is a batch of its own, with no padding. Their one step of Adam is left out."""
    import torch
    from speed_networks import PrefixGru, build_wgan_gp_updates

    generator, critic = PrefixGru(alphabet_size, 512, alphabet_size), PrefixGru(alphabet_size, 512, 1)
    lines = torch.eye(alphabet_size)[torch.randint(alphabet_size, (BATCH_SIZE, SEQUENCE_LENGTH))]

    def time_iteration(length: int) -> float:
        real = lines[:, :length]

        def sample_fake() -> torch.Tensor:
            last = generator(real.roll(1, dims=1), 10 * torch.randn(1, BATCH_SIZE, 512)).softmax(dim=1)
            return torch.cat([real[:, :-1], last[:, None]], dim=1)

        updates = build_wgan_gp_updates(generator, critic, real, sample_fake, bfloat16, applies_step=False)
        return 10 * time_repeated_calls(updates[0], 0.5) + 50 * time_repeated_calls(updates[1], 0.5)

    return {"seconds": SEQUENCE_LENGTH * mean(map(time_iteration, TIMED_PREFIXES))}


if __name__ == "__main__":
    dispatch_worker(globals())
