"""Tiny transformers models that the tests build, so that nothing is downloaded."""

import pytest
import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

import wordgan

_SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "intermediate_size": 64}


@pytest.fixture(scope="session")
def byte_tokenizer(grammar_lines):
    backend = Tokenizer(models.BPE())
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=600, special_tokens=["<eos>"], initial_alphabet=alphabet, show_progress=False
    )
    backend.train_from_iterator(grammar_lines, trainer)
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, eos_token="<eos>", pad_token="<eos>"
    )


@pytest.fixture(scope="session")
def encoder_directory(tmp_path_factory, byte_tokenizer):
    """A random encoder. Its mean vectors still tell which words a line has."""
    directory = tmp_path_factory.mktemp("encoder")
    with torch.random.fork_rng():
        torch.manual_seed(0)
        config = transformers.BertConfig(vocab_size=len(byte_tokenizer), initializer_range=0.2, **_SIZES)
        transformers.BertModel(config).save_pretrained(directory)
    byte_tokenizer.save_pretrained(directory)
    return directory


@pytest.fixture(scope="session")
def language_model_directory(tmp_path_factory, byte_tokenizer, grammar_lines):
    """A causal language model that has learned the word order of `grammar_lines`."""
    directory = tmp_path_factory.mktemp("language-model")
    batch = byte_tokenizer([f"<eos>\n{line}\n" for line in grammar_lines], padding=True, return_tensors="pt")
    labels = batch["input_ids"].masked_fill(batch["attention_mask"] == 0, -100)
    with torch.random.fork_rng():
        torch.manual_seed(0)
        config = transformers.LlamaConfig(
            vocab_size=len(byte_tokenizer), max_position_embeddings=64, **_SIZES
        )
        model = transformers.LlamaForCausalLM(config)
        optimizer = torch.optim.Adam(model.parameters(), 0.01)
        for rows in torch.randint(len(grammar_lines), [100, 16]):
            optimizer.zero_grad()
            model(input_ids=batch["input_ids"][rows], labels=labels[rows]).loss.backward()
            optimizer.step()
    model.save_pretrained(directory)
    byte_tokenizer.save_pretrained(directory)
    return directory


@pytest.fixture(scope="session")
def scoring_settings(language_model_directory):
    return {"scoring.language_model": str(language_model_directory)}


@pytest.fixture(scope="session")
def scoring_model(trained_model_directory, scoring_settings):
    """A tiny `latent` model without a critic."""
    return wordgan.load(trained_model_directory, settings=scoring_settings)


@pytest.fixture(scope="session")
def critic_settings(encoder_directory):
    return {
        "discriminator.enabled": True,
        "discriminator.encoder": str(encoder_directory),
        "discriminator.budget_weight": 2,
        "discriminator.learning_rate": 0.01,
        "discriminator.l2_penalty": 10,
        "text.validation_share": 0.2,
    }
