import json
import shutil
import signal
from functools import partial

import pytest

import wordgan
from wordgan import WordganError
from wordgan.generation.sampler import SamplerLimits
from wordgan.methods import sampling
from wordgan.methods.decoder.latent_stage import LatentGanStage
from wordgan.runs import recorder
from wordgan.training import trainer


class SimulatedCrashError(Exception):
    pass


def read_weights(directory):
    return (directory / "weights.safetensors").read_bytes()


def signal_at_step(step, number=signal.SIGINT):
    return lambda progress: progress.step == step and signal.raise_signal(number)


def crash_if(predicate):
    def crash(progress):
        if predicate(progress):
            raise SimulatedCrashError

    return crash


@pytest.fixture
def directory(trained_model_directory, tmp_path):
    """A finished run of 150 steps."""
    return shutil.copytree(trained_model_directory, tmp_path / "model")


def test_run_interrupted_in_every_stage_ends_on_the_same_weights(
    recipe, make_tiny_config, grammar_lines, tmp_path
):
    kwargs = {"steps": 60, **make_tiny_config(recipe)}
    # This run has no callback, so it also shows that the time estimate's trial steps change nothing.
    expected = wordgan.train(grammar_lines, tmp_path / "expected", progress=False, **kwargs)
    directory = tmp_path / "resumed"
    for step, number in ((1, signal.SIGINT), (3, signal.SIGTERM), (20, signal.SIGINT), (55, signal.SIGINT)):
        with pytest.raises(KeyboardInterrupt):
            wordgan.train(
                grammar_lines, directory, resume=True, progress=signal_at_step(step, number), **kwargs
            )
        kwargs = {}  # The directory now supplies them.
    resumed = wordgan.train(grammar_lines, directory, resume=True)
    assert read_weights(directory) == read_weights(tmp_path / "expected")
    assert [record["step"] for record in resumed.log] == [record["step"] for record in expected.log]
    assert not (directory / "checkpoint.safetensors").exists()


def test_signal_during_the_last_calibration_stops_after_saving(
    make_tiny_config, grammar_lines, tmp_path, monkeypatch, caplog
):
    caplog.set_level("WARNING", "wordgan")  # At INFO, the time estimate's trial would raise the signal.
    monkeypatch.setattr(LatentGanStage, "finish", lambda _: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        wordgan.train(grammar_lines, tmp_path, steps=10, progress=False, **make_tiny_config("latent"))
    assert wordgan.load(tmp_path).metadata.finished


def test_run_stores_no_samples_or_scores_if_few_lines_are_affordable(
    make_tiny_config, grammar_lines, tmp_path, monkeypatch
):
    monkeypatch.setattr(sampling, "SamplerLimits", partial(SamplerLimits, affordable_token_count=400))
    monkeypatch.setattr(recorder, "compute_final_metrics", lambda *_: pytest.fail("The lines were scored."))
    model = wordgan.train(grammar_lines, tmp_path, steps=10, **make_tiny_config())
    assert model.metadata.finished
    assert not any("samples" in record for record in model.log)


def test_crashed_run_resumes_from_its_last_checkpoint(make_tiny_config, grammar_lines, tmp_path, monkeypatch):
    kwargs = {"steps": 20, **make_tiny_config()}
    wordgan.train(grammar_lines, tmp_path / "expected", **kwargs)
    monkeypatch.setattr(trainer, "CHECKPOINT_SECONDS", -1)
    with pytest.raises(SimulatedCrashError):
        wordgan.train(grammar_lines, tmp_path / "run", progress=crash_if(lambda now: now.step == 9), **kwargs)
    reports = []
    wordgan.train(grammar_lines, tmp_path / "run", resume=True, progress=reports.append)
    assert [progress.step for progress in reports] == list(range(9, 21))
    assert read_weights(tmp_path / "run") == read_weights(tmp_path / "expected")


def test_load_raises_before_the_first_validation(make_tiny_config, grammar_lines, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        wordgan.train(grammar_lines, tmp_path, steps=100, progress=signal_at_step(1), **make_tiny_config())
    with pytest.raises(WordganError, match="no weights yet"):
        wordgan.load(tmp_path)


@pytest.mark.parametrize("recipe", ["latent", "likelihood"])
def test_labelled_run_saves_weights_before_its_last_stage(recipe, make_tiny_config, grammar_lines, tmp_path):
    rows = [{"text": line, "end": line[-1]} for line in grammar_lines]
    crash = crash_if(lambda progress: progress.stage == "label words")
    with pytest.raises(SimulatedCrashError):
        wordgan.train(
            rows, tmp_path, label_column="end", steps=40, progress=crash, **make_tiny_config(recipe)
        )
    model = wordgan.load(tmp_path)
    assert not model.metadata.finished
    assert len(model.generate(3, label="?", raw=True)) == 3


def test_finished_run_is_unchanged_unless_its_budget_grows(make_tiny_config, grammar_lines, tmp_path):
    def get_best_score(model):
        return min(record["validation"] for record in model.log if "validation" in record)

    original = wordgan.train(grammar_lines, tmp_path, steps=30, **make_tiny_config("likelihood"))
    weights = read_weights(tmp_path)
    assert wordgan.train(grammar_lines, tmp_path, resume=True).metadata == original.metadata
    assert read_weights(tmp_path) == weights
    extended = wordgan.train(grammar_lines, tmp_path, steps=90, resume=True)
    assert extended.metadata.steps == 90
    assert get_best_score(extended) < get_best_score(original)


def test_resuming_a_finished_run_returns_its_final_metrics(directory, grammar_lines, tmp_path):
    expected = json.loads((directory / "scores.json").read_text())
    wordgan.train(grammar_lines, directory, resume=True).save(tmp_path / "copy")
    assert json.loads((tmp_path / "copy/scores.json").read_text()) == expected
    (directory / "scores.json").unlink()  # as after a kill during the final scoring
    assert wordgan.train(grammar_lines, directory, resume=True).final_metrics == expected


def test_crashed_extension_keeps_the_finished_model_and_its_steps(directory, grammar_lines):
    weights = read_weights(directory)
    with pytest.raises(SimulatedCrashError):
        wordgan.train(
            grammar_lines, directory, steps=170, resume=True, progress=crash_if(lambda now: now.step == 160)
        )
    assert read_weights(directory) == weights
    reports = []
    wordgan.train(grammar_lines, directory, resume=True, progress=reports.append)
    assert [progress.step for progress in reports] == list(range(151, 171))


def test_resume_rejects_a_budget_that_is_used_up(make_tiny_config, grammar_lines, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        wordgan.train(grammar_lines, tmp_path, steps=40, progress=signal_at_step(10), **make_tiny_config())
    with pytest.raises(WordganError, match="already taken 10 steps"):
        wordgan.train(grammar_lines, tmp_path, steps=8, resume=True)
    assert (tmp_path / "checkpoint.safetensors").exists()


def test_resume_accepts_metadata_that_lacks_a_setting_with_a_default(directory, grammar_lines):
    metadata = json.loads((directory / "model.json").read_text())
    del metadata["recipe"]["gan"]["critic_pace"]
    del metadata["recipe"]["decoder"]["cutoff"]  # Its default is chosen from the corpus.
    (directory / "model.json").write_text(json.dumps(metadata))
    assert wordgan.train(grammar_lines, directory, steps=155, resume=True).metadata.steps == 155


@pytest.mark.parametrize(
    ("first_line", "change", "message"),
    [
        (1, {}, "the corpus has changed"),
        (0, {"seed": 3}, "`seed` was 0, and is now 3"),
        (0, {"settings": {"gan.layers": 1}}, "gan.layers was 3, and is now 1"),
        (0, {"recipe": "likelihood"}, "method was latent"),
    ],
)
def test_resume_rejects_a_different_run(directory, grammar_lines, first_line, change, message):
    weights = read_weights(directory)
    with pytest.raises(WordganError, match=message):
        wordgan.train(grammar_lines[first_line:], directory, steps=500, resume=True, **change)
    assert read_weights(directory) == weights
