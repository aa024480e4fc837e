"""Models that releases saved must open whole, and their unfinished runs must resume."""

import json
import runpy
import shutil
import signal
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

import wordgan
from wordgan.recipes.registry import RECIPE_CLASSES
from wordgan.storage import files
from wordgan.storage.metadata import FORMAT_VERSION
from wordgan.storage.model_directory import ModelDirectory
from wordgan.text.grammar import sentences
from wordgan.training.checkpoint import Checkpoint

ROOT = Path(__file__).parent
FIXTURE_NAMES = sorted(
    path.parent.relative_to(ROOT).as_posix() for path in ROOT.glob("format-*/*/model.json")
)
UNFINISHED_NAMES = [name for name in FIXTURE_NAMES if (ROOT / name / "checkpoint.safetensors").exists()]
FINISHED_NAMES = [name for name in FIXTURE_NAMES if name not in UNFINISHED_NAMES]
CORPUS = sentences(300, 0)
# Test directories are not on sys.path under --import-mode=importlib.
compute_reference_outputs = runpy.run_path(str(ROOT / "references.py"))["compute_reference_outputs"]


@pytest.fixture(autouse=True)
def change_to_fixture_directory(monkeypatch):
    """The model of the method `pretrained` names its base model by a relative path."""
    monkeypatch.chdir(ROOT)


def select_by_prefix(tensors, prefix):
    return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}


def assert_matches_reference(model, name):
    """Compare log-probabilities and other deterministic outputs, of the model and its snapshots."""
    tensors = load_file(ROOT / name / "reference.safetensors")
    stages = [path.stem.removeprefix("stage-") for path in (ROOT / name).glob("stage-*.safetensors")]
    models = {"outputs/": model} | {f"stage-{stage}/": model.at_stage(stage) for stage in stages}
    for prefix, staged_model in models.items():
        outputs = compute_reference_outputs(staged_model, select_by_prefix(tensors, "inputs/"))
        torch.testing.assert_close(outputs, select_by_prefix(tensors, prefix), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("name", FINISHED_NAMES)
def test_saved_model_and_its_copy_match_reference_outputs(name, tmp_path):
    model = wordgan.load(ROOT / name, device="cpu")
    assert_matches_reference(model, name)
    assert len(model.generate(3, seed=0, raw=True)) == 3
    assert len(model.log) == len((ROOT / name / "log.jsonl").read_bytes().splitlines())
    assert (model.final_metrics is not None) == (ROOT / name / "scores.json").exists()

    model.save(tmp_path)
    copy = wordgan.load(tmp_path, device="cpu")
    assert_matches_reference(copy, name)
    assert json.loads((tmp_path / "model.json").read_bytes())["format_version"] == FORMAT_VERSION
    assert copy.final_metrics == model.final_metrics


@pytest.mark.parametrize("name", ["format-1/latent", "format-1/char-likelihood"])
def test_saved_filters_reject_corpus_lines_and_pass_generated_ones(name):
    filters = wordgan.load(ROOT / name).filters
    assert filters.check_texts(CORPUS).leak_mask.all()
    assert not filters.check_texts(
        (ROOT / name / "lines.txt").read_text("utf-8").splitlines()
    ).leak_mask.any()


@pytest.mark.parametrize("name", UNFINISHED_NAMES)
def test_checkpoint_weights_match_reference_outputs(name, tmp_path):
    directory = ModelDirectory(shutil.copytree(ROOT / name, tmp_path / "model"))
    metadata = directory.read_metadata()
    arrays, _ = directory.read_checkpoint(metadata)
    directory.write_weights(metadata, select_by_prefix(arrays, "model/"))
    assert_matches_reference(wordgan.load(directory.path, device="cpu"), name)


@pytest.mark.parametrize("name", UNFINISHED_NAMES)
def test_unfinished_run_resumes_with_moments_on_the_right_parameters(name, tmp_path, monkeypatch):
    expected = json.loads((ROOT / name / "expected.json").read_bytes())
    restored = {}
    restore_stage = Checkpoint.restore_stage

    def restore_and_summarize(checkpoint, networks, stage, *args):
        restore_stage(checkpoint, networks, stage, *args)
        for update in stage.updates:
            # A parameter is identified by its values, so that the comparison does not rely on a name.
            restored[update.name] = sorted(
                (
                    parameter.double().sum().item(),
                    state["exp_avg"].double().sum().item(),
                    state["exp_avg_sq"].double().sum().item(),
                    int(state["step"]),
                )
                for parameter, state in update.optimizer.state.items()
            )

    monkeypatch.setattr(Checkpoint, "restore_stage", restore_and_summarize)
    directory = shutil.copytree(ROOT / name, tmp_path / "model")
    reports = []
    model = wordgan.train(CORPUS, directory, resume=True, device="cpu", progress=reports.append)

    assert restored.keys() == expected["optimizers"].keys()
    for update_name, states in expected["optimizers"].items():
        keys = ("parameter_sum", "exp_avg_sum", "exp_avg_sq_sum", "step")
        expected_rows = sorted(tuple(state[key] for key in keys) for state in states.values())
        assert restored[update_name] == [pytest.approx(row, rel=1e-6, abs=1e-12) for row in expected_rows]
    assert (reports[0].stage, reports[0].step) == (expected["stage"], expected["step"] + 1)
    assert model.metadata.steps == expected["train_arguments"]["steps"]
    assert wordgan.load(directory).metadata.finished


@pytest.mark.parametrize(("name", "extra_steps"), [("unfinished-recurrent", 0), ("likelihood", 3)])
def test_format_1_directory_opens_after_every_write_of_a_resumed_run(
    name, extra_steps, tmp_path, monkeypatch
):
    directory = shutil.copytree(ROOT / "format-1" / name, tmp_path / "model")
    steps = wordgan.load(directory).metadata.budget.steps + extra_steps
    write_bytes = files.write_bytes
    written_names = set()

    def write_and_load(path, content):
        write_bytes(path, content)
        if path.name not in written_names:
            written_names.add(path.name)
            model = wordgan.load(directory)
            ModelDirectory(directory).read_checkpoint(model.metadata)
            for stage in model.snapshots:
                model.at_stage(stage)

    monkeypatch.setattr(files, "write_bytes", write_and_load)
    with pytest.raises(KeyboardInterrupt):
        wordgan.train(
            CORPUS, directory, steps=steps, resume=True, progress=lambda _: signal.raise_signal(signal.SIGINT)
        )
    assert wordgan.train(CORPUS, directory, resume=True).metadata.steps == steps
    assert {
        "model.json",
        "weights.safetensors",
        "filters.safetensors",
        "checkpoint.safetensors",
    } <= written_names


def test_format_1_run_resumes_with_its_vocabulary_although_redaction_has_changed(tmp_path):
    lines = [
        *sentences(100, 0),
        *(f"The code is k{n}x9Qz{n} today." for n in range(5)),
        "See https://example.org/a today.",
    ]
    directory = shutil.copytree(ROOT / "format-1-redaction", tmp_path / "model")
    tokens = json.loads((directory / "vocabulary.json").read_bytes())
    assert any(
        identifier in tokens
        for values in wordgan.inspect(lines).identifiers.values()
        for identifier in values
    )

    with pytest.raises(wordgan.WordganError, match="the corpus has changed"):
        wordgan.train(sentences(len(lines), 1), directory, resume=True)
    assert wordgan.train(lines, directory, resume=True).metadata.steps == 20
    assert wordgan.train(lines, directory, resume=True, steps=25).metadata.steps == 25
    assert wordgan.load(directory).vocabulary.tokens == tokens


def test_each_method_has_a_saved_model():
    methods = {ModelDirectory(ROOT / name).read_metadata().recipe["method"] for name in FINISHED_NAMES}
    assert methods >= set(RECIPE_CLASSES)
