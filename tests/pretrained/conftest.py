"""Tiny, randomly initialized transformers models, and corpora that they can learn in seconds."""

import itertools
import random

import pytest
import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

import wordgan

TOPICS = {
    "1": ["cat", "dog", "horse", "rabbit", "sheep", "mouse"],
    "2": ["train", "truck", "boat", "plane", "wagon", "bicycle"],
}
ADJECTIVES = ["small", "large", "quiet", "brown", "white", "young", "heavy", "clean"]
VERBS = ["waits", "stands", "turns", "stops", "moves", "rests"]
ENDINGS = ["near the house.", "by the river.", "in the garden.", "on the hill.", "today.", "outside."]


@pytest.fixture(scope="session")
def rows():
    """(text, label) pairs. The noun of a text determines its label."""
    all_rows = [
        (f"The {adjective} {noun} {verb} {ending}", label)
        for label, nouns in TOPICS.items()
        for adjective, noun, verb, ending in itertools.product(ADJECTIVES, nouns, VERBS, ENDINGS)
    ]
    return random.Random(0).sample(all_rows, 300)


@pytest.fixture(scope="session")
def texts(rows):
    return [text for text, _ in rows]


@pytest.fixture(scope="session")
def topics():
    return TOPICS


@pytest.fixture(scope="session")
def tokenizer(texts):
    backend = Tokenizer(models.BPE())
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=500,
        special_tokens=["<eos>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    backend.train_from_iterator([f"Example: {text}" for text in texts] + ["a zebra"] * 20, trainer)
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, eos_token="<eos>", pad_token="<eos>"
    )


@pytest.fixture(scope="session")
def build_base_model(tokenizer):
    def build(architecture="llama", seed=0):
        sizes = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4}
        if architecture in ("llama", "mistral"):
            sizes |= {"intermediate_size": 64, "num_key_value_heads": 2, "max_position_embeddings": 128}
        config = transformers.AutoConfig.for_model(
            architecture,
            vocab_size=len(tokenizer),
            initializer_range=0.1,
            bos_token_id=0,
            eos_token_id=0,
            **sizes,
        )
        with torch.random.fork_rng():
            torch.manual_seed(seed)
            model = transformers.AutoModelForCausalLM.from_config(config).eval().requires_grad_(False)
        # The output layer stays frozen, so it needs large weights to allow confident predictions.
        model.get_output_embeddings().weight.mul_(4)
        return model

    return build


@pytest.fixture(scope="session")
def save_base_model(build_base_model, tokenizer):
    def save(directory, **kwargs):
        build_base_model(**kwargs).save_pretrained(directory)
        tokenizer.save_pretrained(directory)
        return directory

    return save


@pytest.fixture(scope="session")
def base_directory(tmp_path_factory, save_base_model):
    return save_base_model(tmp_path_factory.mktemp("base"))


@pytest.fixture(scope="session")
def train_arguments(base_directory):
    """A random model has to learn the language too, hence the high learning rates."""
    settings = {
        "adapter.block_fraction": 1,
        "adapter.common_token_count": 0,
        "adapter.learning_rate": 0.01,
        "adapter.down_learning_rate": 0.005,
        "label_check.encoder": "",
    }
    return {"base_model": base_directory, "settings": settings}


@pytest.fixture(scope="session")
def model_directory(tmp_path_factory, texts, train_arguments):
    directory = tmp_path_factory.mktemp("pretrained") / "model"
    wordgan.train(texts, directory, steps=120, **train_arguments)
    return directory


@pytest.fixture(scope="session")
def model(model_directory):
    return wordgan.load(model_directory)


@pytest.fixture(scope="session")
def table_path(tmp_path_factory, rows):
    path = tmp_path_factory.mktemp("table") / "rows.csv"
    path.write_text("text,label\n" + "".join(f"{text},{label}\n" for text, label in rows))
    return path
