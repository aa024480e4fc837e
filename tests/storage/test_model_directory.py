import errno
import json
import os
import shutil
import subprocess
import sys

import pytest
import torch

import wordgan
from wordgan import WordganError
from wordgan.loading import resolve_model
from wordgan.storage.model_directory import ModelDirectory


@pytest.fixture
def directory(trained_model_directory, tmp_path):
    return shutil.copytree(trained_model_directory, tmp_path / "model")


def edit_json(path, edit):
    content = json.loads(path.read_text(encoding="utf-8"))
    edit(content)
    path.write_text(json.dumps(content))


def test_saved_model_equals_the_original(recipe, make_tiny_config, grammar_lines, tmp_path):
    model = wordgan.train(grammar_lines, steps=20, **make_tiny_config(recipe))
    model.save(tmp_path / "model")
    loaded = wordgan.load(tmp_path / "model")
    assert loaded.generate(20, seed=1, raw=True) == model.generate(20, seed=1, raw=True)
    assert loaded.log == model.log
    assert loaded.metadata == model.metadata
    assert loaded.snapshots.keys() == model.snapshots.keys()
    for name in model.snapshots:
        weights = [source.at_stage(name).method.networks.state_dict() for source in (loaded, model)]
        torch.testing.assert_close(*weights, rtol=0, atol=0)


def test_save_does_not_overwrite_a_model(directory):
    with pytest.raises(WordganError, match="already holds a model"):
        wordgan.load(directory).save(directory)
    assert wordgan.load(directory).metadata.finished


def test_save_can_be_retried_after_a_full_disk(directory, tmp_path, monkeypatch):
    def fsync_until_full(descriptor):
        if (tmp_path / "copy/vocabulary.json").exists():
            raise OSError(errno.ENOSPC, "No space left on device")

    model = wordgan.load(directory)
    with monkeypatch.context() as patch, pytest.raises(WordganError, match="No space left"):
        patch.setattr(os, "fsync", fsync_until_full)
        model.save(tmp_path / "copy")
    model.save(tmp_path / "copy")
    assert wordgan.load(tmp_path / "copy").metadata == model.metadata


@pytest.mark.parametrize(
    "name", ["model.json", "weights.safetensors", "vocabulary.json", "filters.safetensors"]
)
def test_load_names_a_truncated_file(directory, name):
    (directory / name).write_bytes((directory / name).read_bytes()[:-40])
    with pytest.raises(WordganError, match=f"{name} is missing or corrupt"):
        wordgan.load(directory)


def test_load_detects_changed_weights(directory):
    path = directory / "weights.safetensors"
    path.write_bytes(path.read_bytes()[:-2000] + bytes(2000))
    with pytest.raises(WordganError, match="corrupt"):
        wordgan.load(directory)


def test_load_rejects_a_reordered_vocabulary(directory):
    edit_json(directory / "vocabulary.json", lambda tokens: tokens.insert(5, tokens.pop()))
    with pytest.raises(WordganError, match=r"vocabulary\.json does not match model\.json"):
        wordgan.load(directory)


@pytest.mark.parametrize("name", ["filters.safetensors", "weights.safetensors"])
def test_load_rejects_a_file_of_another_model(directory, name, make_tiny_config, grammar_lines, tmp_path):
    wordgan.train(grammar_lines[:100], steps=3, **make_tiny_config()).save(tmp_path / "other")
    shutil.copy(tmp_path / "other" / name, directory)
    with pytest.raises(WordganError, match=f"{name} does not match"):
        wordgan.load(directory)


def test_truncated_log_and_scores_do_not_block_generation(directory, caplog):
    log = wordgan.load(directory).log
    (directory / "log.jsonl").write_bytes((directory / "log.jsonl").read_bytes()[:-40])
    (directory / "scores.json").write_text("{")
    model = wordgan.load(directory)
    assert len(model.generate(3, seed=0)) == 3
    assert model.log == log[:-1]
    assert model.final_metrics is None
    assert f"log.jsonl is corrupt from line {len(log)}" in caplog.text


@pytest.mark.parametrize("name", ["vocabulary.json", "weights.safetensors"])
def test_load_does_not_follow_a_symlink(directory, tmp_path, name):
    (directory / name).symlink_to((directory / name).rename(tmp_path / name))
    with pytest.raises(WordganError, match="is a symbolic link"):
        wordgan.load(directory)


def test_newer_format_asks_for_an_upgrade(directory):
    edit_json(directory / "model.json", lambda metadata: metadata.update(format_version=99))
    with pytest.raises(WordganError, match=r"format 99.*Upgrade"):
        wordgan.load(directory)


def test_settings_that_do_not_match_the_weights_allocate_no_memory(directory):
    edit_json(directory / "model.json", lambda metadata: metadata["recipe"]["decoder"].update(hidden=10**7))
    with pytest.raises(WordganError, match="corrupt"):
        wordgan.load(directory)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"decoder.cutoff": None}, "decoder.cutoff must have a value, got None"),
        ({"decoder.cutoff": -1}, "decoder.cutoff must be"),
        ({"codes.size": 5}, "codes.size can't be changed after training"),
    ],
)
def test_load_names_an_invalid_setting(directory, settings, message):
    with pytest.raises(WordganError, match=message):
        wordgan.load(directory, settings=settings)


def test_changed_sampling_settings_drop_the_final_metrics(get_saved_model_path):
    assert wordgan.load(get_saved_model_path("scored")).final_metrics
    assert wordgan.load(get_saved_model_path("scored"), settings={"decoder.cutoff": 0}).final_metrics is None


def test_resolve_model_takes_a_model_or_a_path(directory):
    model = resolve_model(directory)
    assert model.metadata == ModelDirectory(directory).read_metadata()
    assert resolve_model(model) is model


def test_reading_a_model_directory_imports_no_torch(get_saved_model_path):
    script = f"""
import sys
from wordgan.storage.model_directory import ModelDirectory
directory = ModelDirectory({str(get_saved_model_path("latent"))!r})
metadata = directory.read_metadata()
assert directory.read_weights(metadata) and directory.read_filters(metadata)
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
