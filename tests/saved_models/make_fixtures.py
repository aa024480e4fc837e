"""Train tiny models in the current format, and store their reference outputs.

Run it once for each release with a new format: python tests/saved_models/make_fixtures.py [NAME ...]
It skips the fixtures that exist, which must never be regenerated.
"""

import os
import sys
from itertools import pairwise
from pathlib import Path

import torch
import transformers
from references import compute_reference_outputs
from safetensors.torch import save_file
from tokenizers import ByteLevelBPETokenizer

import wordgan
from wordgan.storage.metadata import FORMAT_VERSION
from wordgan.text.grammar import sentences
from wordgan.text.vocabulary import EOS_ID, SPECIAL_TOKENS

DECODER = {
    "vectors.width": 4,
    "decoder.width": 12,
    "decoder.hidden": 24,
    "decoder.gated_width": 8,
    "decoder.learning_rate": 0.02,
}
BASE_MODEL = "./base-model"  # relative to this directory
SETTINGS = {
    "pretrained": {"base_model.name": BASE_MODEL, "adapter.rank": 2, "label_check.encoder": ""},
    "latent": DECODER | {"codes.size": 4, "gan.hidden": 8, "gan.batch": 16},
    "likelihood": DECODER,
    "matrix": {"vectors.width": 8, "matrix.own_width": 8, "matrix.channels": 12, "gan.batch": 16},
    "recurrent": {"vectors.width": 8, "generator.hidden": 12, "curriculum.lengths": [4], "gan.batch": 16},
    "dp-gan": {"vectors.width": 8, "generator.hidden": 12, "gan.batch": 16},
    "wgan-1d": {
        "vectors.width": 8,
        "text.max_length": 16,
        "matrix.channels": 6,
        "matrix.noise": 8,
        "gan.batch": 8,
        "gan.critic_steps": 1,
    },
}


def sample_inputs(model):
    """Return the random inputs that references.py describes."""
    networks = model.method.networks
    max_length = model.metadata.max_length

    def sample_ids(lengths, width):
        ids = torch.randint(len(SPECIAL_TOKENS), model.metadata.corpus_vocabulary_size, (len(lengths), width))
        return ids.masked_fill(torch.arange(width) >= torch.tensor(lengths)[:, None], EOS_ID)

    inputs = {
        "token_ids": sample_ids([max_length - 1, 9, 4], max_length),
        "labels": torch.arange(3) % max(len(model.labels), 1),
        "prompt_ids": sample_ids([5, 2, 0], 6),
    }
    if model.method.recipe.method == "latent":
        inputs["latents"] = torch.randn(3, networks.latent.dim)
        inputs["noise"] = torch.randn(3, 2 * networks.latent.dim)
    elif model.method.recipe.method not in ("likelihood", "pretrained"):
        inputs["noise"] = networks.sample_noise(3)
    return inputs


def write_fixture(directory, source, recipe, **read_options):
    model = wordgan.train(
        source,
        recipe=recipe,
        steps=60,
        vectors="fitted",
        settings=SETTINGS[recipe],
        device="cpu",
        **read_options,
    )
    if recipe == "pretrained":
        model.metadata.recipe["base_model"]["name"] = BASE_MODEL  # Training records an absolute path.
    model.save(directory)
    inputs = sample_inputs(model)
    sections = {"inputs": inputs, "outputs": compute_reference_outputs(model, inputs)}
    for stage in model.snapshots:
        sections[f"stage-{stage}"] = compute_reference_outputs(model.at_stage(stage), inputs)
    tensors = {
        f"{section}/{name}": tensor.contiguous().clone()
        for section, section_tensors in sections.items()
        for name, tensor in section_tensors.items()
    }
    save_file(tensors, directory / "reference.safetensors")


def write_base_model(lines):
    """Save a tiny, randomly initialized Llama with a tokenizer of `lines`."""
    backend = ByteLevelBPETokenizer()
    backend.train_from_iterator(lines, vocab_size=400, special_tokens=["<eos>"], show_progress=False)
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=backend._tokenizer, eos_token="<eos>")
    config = transformers.LlamaConfig(
        vocab_size=len(tokenizer),
        hidden_size=16,
        intermediate_size=16,
        num_hidden_layers=2,
        num_attention_heads=2,
        initializer_range=0.3,
        tie_word_embeddings=True,
    )
    transformers.LlamaForCausalLM(config).save_pretrained(BASE_MODEL)
    tokenizer.save_pretrained(BASE_MODEL)


if __name__ == "__main__":
    torch.manual_seed(0)
    os.chdir(Path(__file__).parent)
    root = Path(f"format-{FORMAT_VERSION}")
    lines = sentences(300, 0)
    rows = [{"text": line, "end": line[-1], "prompt": prompt} for prompt, line in pairwise(lines)]
    if not Path(BASE_MODEL).exists():
        write_base_model(lines)
    for name in sys.argv[1:] or [*SETTINGS, "conditioned"]:
        if (root / name).exists():
            continue
        if name in ("conditioned", "pretrained"):
            recipe = "latent" if name == "conditioned" else name
            write_fixture(root / name, rows, recipe, label_column="end", prompt_column="prompt")
        else:
            write_fixture(root / name, lines, name)
