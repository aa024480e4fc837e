import json
import os
import shutil
import signal
import socket
import subprocess
import sys

import pytest
import torch

import wordgan
from wordgan import WordganError
from wordgan.generation.config import GenerationConfig
from wordgan.generation.sampler import Condition
from wordgan.methods.pretrained.length_calibration import calibrate_lengths
from wordgan.networks.pretrained import pin_model


def test_directory_holds_the_adapter_but_no_base_weights_or_lines(
    model_directory, base_directory, model, texts
):
    recipe = json.loads((model_directory / "model.json").read_text())["recipe"]
    assert recipe["base_model"]["name"] == str(base_directory.resolve())
    assert {key.partition(".")[0] for key in model.method.networks.state_dict()} == {
        "adapter",
        "logit_bias",
        "statistics",
    }
    content = b"".join(path.read_bytes() for path in model_directory.iterdir())
    assert not any(text.encode() in content for text in texts)
    assert "names" in (model_directory / "README.md").read_text().partition("base model")[2]


def test_resumed_run_equals_uninterrupted_run(tmp_path, texts, train_arguments):
    def interrupt(progress):
        if progress.step == 5:
            signal.raise_signal(signal.SIGINT)

    expected = wordgan.train(texts, steps=10, **train_arguments)
    with pytest.raises(KeyboardInterrupt):
        wordgan.train(texts, tmp_path / "model", steps=10, progress=interrupt, **train_arguments)
    resumed = wordgan.train(texts, tmp_path / "model", resume=True)
    torch.testing.assert_close(
        resumed.method.networks.state_dict(), expected.method.networks.state_dict(), atol=0, rtol=0
    )


def test_load_raises_on_missing_or_changed_base_model(tmp_path, texts, save_base_model):
    base_path = save_base_model(tmp_path / "base")
    wordgan.train(texts, steps=1, base_model=base_path).save(tmp_path / "model")
    shutil.move(base_path, tmp_path / "moved")
    with pytest.raises(WordganError, match="base model"):
        wordgan.load(tmp_path / "model")
    wordgan.load(tmp_path / "model", settings={"base_model.name": str(tmp_path / "moved")})
    save_base_model(base_path, seed=1)
    with pytest.raises(WordganError, match="fingerprint"):
        wordgan.load(tmp_path / "model")


def test_raw_lines_have_no_redacted_text_or_placeholder(texts, train_arguments):
    corpus = [f"{text[:-1]} user{index}@example.com today" for index, text in enumerate(texts)]
    output = " ".join(wordgan.train(corpus, steps=60, **train_arguments).generate(100, raw=True, seed=0))
    assert "today" in output
    assert not any(fragment in output for fragment in ("@", "example", "...", "\n"))


def test_replies_follow_their_prompt(tmp_path, rows, topics, train_arguments):
    path = tmp_path / "replies.csv"
    path.write_text("question,reply\n" + "".join(f"{topics[label][0]},{text}\n" for text, label in rows))
    model = wordgan.train(path, steps=120, text_column="reply", prompt_column="question", **train_arguments)
    for nouns in topics.values():
        lines = model.generate(20, prompt=nouns[0], seed=0)
        assert sum(bool(set(line.split()) & set(nouns)) for line in lines) >= 16


def test_train_raises_on_base_model_with_another_recipe(texts, base_directory):
    with pytest.raises(WordganError, match="`base_model`"):
        wordgan.train(texts, recipe="latent", base_model=base_directory)


def test_training_on_a_gpu_gives_lines(gpu, texts, train_arguments):
    model = wordgan.train(texts, steps=120, device=gpu, **train_arguments)
    assert all(line.startswith("The ") for line in model.generate(5, seed=0))


def test_default_base_model_learns_the_corpus_and_copies_a_new_keyword(texts):
    try:
        _, revision = pin_model("HuggingFaceTB/SmolLM2-135M")
    except WordganError as error:
        pytest.skip(str(error))
    model = wordgan.train(texts, recipe="pretrained", steps=8, settings={"adapter.batch_tokens": 64})
    assert model.metadata.recipe["base_model"]["revision"] == revision
    lines = model.generate(5, keyword="giraffe", seed=0)
    assert all("giraffe" in line.lower() and len(line.split()) < 12 for line in lines)


def test_length_calibration_lengthens_lines_that_are_too_short(model_directory, texts):
    method = wordgan.load(model_directory, settings={"sampling.min_p": 0}).method
    conditions = [Condition()] * 200

    def measure_mean_length():
        return (
            method.build_sampler(GenerationConfig(seed=0, temperature=2))
            .sample_batch(conditions)
            .lengths.mean()
        )

    initial_length = measure_mean_length()
    longer_texts = [f"{text} {text}" for text in texts[:200]]
    with torch.no_grad():
        calibrate_lengths(method.generator, method.build_sampler, longer_texts, conditions)
    assert measure_mean_length() > initial_length


def test_torchrun_trains_a_labelled_model(tmp_path, table_path, base_directory):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = str(server.getsockname()[1])
    launcher = ["torch.distributed.run", "--master-addr", "127.0.0.1", "--master-port", port]
    arguments = ["train", table_path, "--out", tmp_path / "model", "--label-column", "label", "--steps", "4"]
    options = ["--base-model", base_directory, "--set", "label_check.encoder=", "--device", "cpu"]
    command = [
        sys.executable,
        "-m",
        *launcher,
        "--nproc-per-node",
        "2",
        "-m",
        "wordgan",
        *arguments,
        *options,
    ]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stderr
    assert "in 2 processes" in result.stderr
    model = wordgan.load(tmp_path / "model")
    assert model.metadata.finished
    assert model.method.build_scorers(GenerationConfig())
