import json
import subprocess
import sys
from dataclasses import replace
from statistics import mean, stdev

import pytest

import wordgan
from wordgan.errors import NotEnoughLinesError, WordganError
from wordgan.evaluation.seed_groups import group_runs_by_seed
from wordgan.recipes.files import merge_config
from wordgan.text.grammar import sentences

TRAIN, REFERENCE, SAMPLES = (sentences(200, seed) for seed in (1, 2, 3))


class CollapsingModel:
    """Generates fewer distinct lines as the temperature falls below 1, and none at 0."""

    def generate(self, n, *, seed, temperature, length, raw):
        if n and temperature == 0:
            raise NotEnoughLinesError("Exhausted.")
        return (SAMPLES[: int(200 * min(temperature or 1, 1))] * n)[:n]

    def rejections(self, n, **options):
        return {}


@pytest.fixture(scope="module")
def model(trained_model_directory):
    return wordgan.load(trained_model_directory)


def copy_with_seed(model, seed, settings=None):
    recipe = merge_config(model.metadata.recipe, settings or {})
    return replace(model, metadata=model.metadata.model_copy(update={"seed": seed, "recipe": recipe}))


@pytest.mark.parametrize("train", [None, TRAIN])
def test_scores_equal_those_of_evaluate(train):
    results = wordgan.compare({"fresh": SAMPLES}, REFERENCE, train, seed=4, lines=150)
    scores = wordgan.evaluate(SAMPLES, REFERENCE, train, seed=4, lines=150)
    assert len(results.real.scores) == (11 if train else 8)
    for name, result in results["fresh"].scores.items():
        assert result.value == pytest.approx(scores[name].samples)
        assert results.real.scores[name].value == pytest.approx(scores[name].real)


def test_intervals_match_spread_between_samples():
    samples = {str(seed): sentences(100, seed) for seed in range(10, 26)}
    results = wordgan.compare(samples, REFERENCE)
    for name in ("bleu-4", "self-bleu-4", "reverse-perplexity", "vocabulary", "length"):
        values, margins = zip(*(results[item].scores[name] for item in samples), strict=True)
        assert 0.6 < mean(margins) / (1.96 * stdev(values)) < 2, name


def test_entries_use_smallest_line_count():
    results = wordgan.compare([["a b c"] * 200, ["d e f"] * 50], REFERENCE)
    assert results.settings["lines"] == 50
    assert [group.compute_mean("duplicates") for group in results.groups] == [0.98, 0.98]


def test_sweep_skips_exhausted_temperature(caplog):
    results = wordgan.compare(
        {"model": CollapsingModel(), "file": SAMPLES}, REFERENCE, temperatures=[1, 0.1, 0]
    )
    sweep = results["model"].sweep
    assert list(sweep) == [0.1, 1] and not results["file"].sweep
    assert sweep[1]["self-bleu-4"] == results["file"].scores["self-bleu-4"].value < sweep[0.1]["self-bleu-4"]
    assert sweep[1]["reverse-perplexity"] < sweep[0.1]["reverse-perplexity"]
    assert "too few new lines at temperature 0," in caplog.text


def test_unfiltered_examples_need_train():
    entries = {"model": CollapsingModel(), "file": TRAIN}

    def list_entries_with_examples(**kwargs):
        results = wordgan.compare(entries, REFERENCE, lines=50, temperatures=(), **kwargs)
        return [name for name in entries if results[name].examples]

    assert (
        list_entries_with_examples(),
        list_entries_with_examples(raw=True),
        list_entries_with_examples(train=TRAIN),
    ) == (["model"], [], ["model", "file"])


def test_only_runs_differing_by_seed_are_grouped(model):
    dropout = model.metadata.recipe["decoder"]["dropout"]
    filters = model.filters
    runs = {
        "run-seed0": model,
        "file": SAMPLES,
        "run-seed1": copy_with_seed(model, 1, {"decoder.dropout": dropout + 0.01}),
        "copy": model,
        "replies": replace(
            model, metadata=copy_with_seed(model, 5).metadata.model_copy(update={"has_prompts": True})
        ),
        "averaged": copy_with_seed(model, 2, {"gan.averaging": 0.999}),
        "dropped": copy_with_seed(model, 3, {"decoder.dropout": dropout / 2}),
        "other corpus": replace(
            copy_with_seed(model, 4), filters=replace(filters, line_hashes=filters.line_hashes[1:])
        ),
    }
    singletons = {name: [name] for name in runs if not name.startswith("run")}
    assert group_runs_by_seed(runs) == {"run (2 seeds)": ["run-seed0", "run-seed1"], **singletons}


def test_group_has_mean_and_std_of_runs(model, get_saved_model_path):
    other = replace(copy_with_seed(model, 1), method=wordgan.load(get_saved_model_path("latent")).method)
    results = wordgan.compare({"a0": model, "a1": other}, REFERENCE, lines=50, temperatures=[1], raw=True)
    content = json.loads(json.dumps(results.to_dict(), allow_nan=False))
    values = [content["entries"][name]["scores"]["self-bleu-4"]["value"] for name in ("a0", "a1")]
    result = content["groups"]["a (2 seeds)"]["scores"]["self-bleu-4"]
    assert result == pytest.approx({"mean": mean(values), "deviation": stdev(values)}) and result["deviation"]
    assert f"{result['mean']:.3f} sd {result['deviation']:.3f}" in str(results)


def test_files_with_equal_names_use_paths(tmp_path):
    paths = [tmp_path / "a" / "out.txt", tmp_path / "b" / "out.txt", tmp_path / "b" / "kwargs.txt"]
    for path in paths:
        path.parent.mkdir(exist_ok=True)
        path.write_text("\n".join(SAMPLES))
    names = [group.name for group in wordgan.compare(paths, REFERENCE, lines=50).groups]
    assert names == [str(paths[0]), str(paths[1]), "kwargs.txt"]


@pytest.mark.parametrize(
    ("entries", "kwargs", "message"),
    [
        ([], {}, "non-empty list"),
        ("model", {}, "non-empty list"),
        (["a.txt", "a.txt"], {}, "a.txt is given twice"),
        (["missing.txt"], {}, "missing.txt"),
        ({"short": SAMPLES[:5]}, {}, "short must have at least 50 lines"),
        ([SAMPLES], {"lines": 3}, "at least 50"),
    ],
)
def test_invalid_arguments_are_rejected(entries, kwargs, message):
    with pytest.raises(WordganError, match=message):
        wordgan.compare(entries, REFERENCE, **kwargs)


def test_invalid_temperature_is_rejected_before_reading(model):
    with pytest.raises(WordganError, match=r"temperature.*-1"):
        wordgan.compare([model], "missing.txt", temperatures=[-1])


def test_comparing_samples_does_not_import_torch():
    code = (
        "import sys, wordgan; lines = [f'a b {n}' for n in range(50)]; "
        "wordgan.compare([lines, lines], lines); sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
