"""The files that the examples in the user docs of the first release refer to, in miniature.

These tests use documented names only, settings keys included, so that they hold whatever the internals are.
"""

import csv
import gzip
import random
from pathlib import Path

import pytest

ADJECTIVES = ["black", "red", "cloudy", "quick", "brown", "lazy", "small", "old", "green", "young"]
ANIMALS = ["cat", "dog", "giraffe", "frog", "fox", "snake", "man", "woman", "king", "queen"]
VERBS = ["sleeps", "runs", "jumps", "sits", "waits", "stands", "walks", "plays"]
PREPOSITIONS = ["on", "in", "over", "near", "under", "behind"]
OBJECTS = ["car", "plane", "sky", "beach", "card", "house", "table", "field", "road", "tree"]
WORDS = ["a", "the", ".", *ADJECTIVES, *ANIMALS, *VERBS, *PREPOSITIONS, *OBJECTS]

RECIPE_FILES = {
    "tiny.toml": 'base = "latent"\n[vectors]\nwidth = 8\n[decoder]\nhidden = 16\n',
    "custom.toml": 'base = "likelihood"\n\n[decoder]\nhidden = 16\n',
}


def generate_sentences(count):
    generator = random.Random(0)
    slots = (["a", "the"], ADJECTIVES, ANIMALS, VERBS, PREPOSITIONS, ["a", "the"], ADJECTIVES, OBJECTS)
    sentences = {}
    while len(sentences) < count:
        words = [
            generator.choice(slot) for slot in slots if slot is not ADJECTIVES or generator.random() < 0.7
        ]
        sentences[" ".join(words) + "."] = None
    return list(sentences)


def write_lines(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def write_csv(path, header, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])


def write_example_files(directory):
    sentences = generate_sentences(700)
    training = sentences[:500]
    write_lines(directory / "corpus.txt", training)
    write_lines(directory / "test.txt", sentences[500:600])
    write_lines(directory / "theirs.txt", sentences[600:])
    write_lines(directory / "shuffled.txt", [" ".join(sorted(line.split())) for line in training[:60]])
    write_lines(directory / "novel.txt", ["The dog ran home. It was late", "in the day. The cat slept."])
    (directory / "news.txt.gz").write_bytes(gzip.compress((directory / "corpus.txt").read_bytes()))

    labelled = [("card_arrival" if line.startswith("a ") else "other", line) for line in training]
    write_csv(directory / "data.csv", ["category", "text"], labelled)
    write_csv(directory / "few.csv", ["category", "text"], labelled[:2])
    write_csv(directory / "pairs.csv", ["question", "answer"], zip(sentences[1:], training, strict=False))
    write_csv(directory / "reviews.csv", ["stars", "body"], [(5, line) for line in training] + [(1, "")])

    generator = random.Random(0)
    vectors = [" ".join([word, *(f"{generator.gauss():.3f}" for _ in range(8))]) for word in WORDS]
    # A file in the working directory takes precedence over the download of the same name.
    write_lines(directory / "glove.6B.50d", vectors)
    write_lines(directory / "glove.6B.50d.txt", vectors)
    word2vec_text = "\n".join([f"{len(vectors)} 8", *vectors, ""])
    (directory / "cc.fr.300.vec.gz").write_bytes(gzip.compress(word2vec_text.encode()))

    for name, content in RECIPE_FILES.items():
        (directory / name).write_text(content, encoding="utf-8")


@pytest.fixture(scope="module", autouse=True)
def working_directory(tmp_path_factory):
    """Run a module's tests on the CPU, in a new directory that holds the example files."""
    directory = tmp_path_factory.mktemp("examples")
    write_example_files(directory)
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.chdir(directory)
        monkeypatch.setenv("WORDGAN_DEVICE", "cpu")
        monkeypatch.setenv("WORDGAN_CACHE", "")
        yield directory


@pytest.fixture(scope="module")
def corpus_lines(working_directory):
    return Path("corpus.txt").read_text(encoding="utf-8").splitlines()


@pytest.fixture(scope="module")
def local_judges(working_directory):
    """Save random-weight judges in directories named as the default hub models, which prevents downloads."""
    import transformers

    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
    vocabulary = {token: index for index, token in enumerate(tokens)}
    tokenizer = transformers.BertTokenizer(vocab=vocabulary, bos_token="[CLS]")
    sizes = {"vocab_size": len(tokens), "hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    gpt2_config = transformers.GPT2Config(**sizes, bos_token_id=2, eos_token_id=3)
    bert_config = transformers.BertConfig(**sizes, intermediate_size=8)
    transformers.set_seed(0)
    models = {
        "distilbert/distilgpt2": transformers.GPT2LMHeadModel(gpt2_config),
        "sentence-transformers/all-MiniLM-L6-v2": transformers.BertModel(bert_config),
        "google-bert/bert-base-uncased": transformers.BertForMaskedLM(bert_config),
    }
    for name, model in models.items():
        model.save_pretrained(name)
        tokenizer.save_pretrained(name)
