import json
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import wordgan
from wordgan.runs.resume import validate_same_as_main_process
from wordgan.runtime.distributed import DistributedContext

ENVIRONMENT = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo", "OMP_NUM_THREADS": "1"}
RECIPES = ("latent", "likelihood", "matrix", "recurrent", "dp-gan")


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return str(server.getsockname()[1])


@pytest.fixture(scope="module")
def working_directories(tmp_path_factory):
    """One for each rank, as if they shared no disk."""
    return [tmp_path_factory.mktemp("rank") for _ in range(2)]


@pytest.fixture(scope="module")
def traces(working_directories, tmp_path_factory, grammar_lines, make_tiny_config):
    """The results of both ranks, by case. They run without a launcher, which would kill a hung rank."""
    config_path = tmp_path_factory.mktemp("config") / "config.json"
    recipes = {name: make_tiny_config(name, **{"vectors.share": 0.25}) for name in RECIPES}
    config_path.write_text(json.dumps({"lines": grammar_lines, "recipes": recipes}))
    environment = os.environ | ENVIRONMENT
    environment |= {"WORLD_SIZE": "2", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": find_free_port()}
    command = [sys.executable, Path(__file__).with_name("distributed_worker.py"), config_path]
    workers = [
        subprocess.Popen(
            command, cwd=directory, env=environment | {"RANK": str(rank)}, stdout=subprocess.PIPE
        )
        for rank, directory in enumerate(working_directories)
    ]
    try:
        results = [
            dict(map(json.loads, worker.communicate(timeout=300)[0].splitlines())) for worker in workers
        ]
    finally:
        for worker in workers:
            worker.kill()
    return {case: (results[0][case], results[1].get(case)) for case in results[0]}


@pytest.mark.parametrize("case", [*RECIPES, "batch norm", "labels", "minutes"])
def test_ranks_have_different_random_streams_and_equal_weights(traces, case):
    rank_0, rank_1 = traces[case]
    assert not set(rank_0["rng_states"]) & set(rank_1["rng_states"])
    assert rank_0["parameters"] == rank_1["parameters"]
    assert len(set(rank_0["parameters"])) >= 2
    assert rank_0["model"] == rank_1["model"]


def test_ranks_sample_different_batches(traces):
    rank_0, rank_1 = traces["latent"]
    assert rank_0["batches"]
    assert not any(batch in rank_1["batches"] for batch in rank_0["batches"])


def test_only_rank_0_writes_files_and_reports_progress(traces, working_directories):
    assert [trace["progress_count"] for trace in traces["latent"]] == [10, 0]
    assert wordgan.load(working_directories[0] / "latent").metadata.steps == 10
    assert not list(working_directories[1].iterdir())


def test_distributed_step_equals_a_step_on_the_whole_batch(traces):
    for result, expected in zip(traces["half batch"], traces["whole batch"], strict=True):
        assert result == pytest.approx(expected, abs=1e-6)
        assert result[-1] == 0 != result[-2]


def test_signal_to_one_rank_stops_both_and_resuming_is_exact(traces):
    for rank in range(2):
        expected, interrupted, resumed = (traces[case][rank] for case in ("latent", "interrupted", "resumed"))
        assert interrupted["error"] == "KeyboardInterrupt()"
        assert interrupted["parameters"] + resumed["parameters"] == expected["parameters"]
        assert resumed["model"] == traces["finished"][rank]["model"] == expected["model"]


def test_killed_rank_does_not_hang_the_other(traces):
    survivor, killed = traces["killed"]
    assert killed is None
    assert "Another process of this run has stopped" in survivor["error"]


def test_rank_with_a_different_corpus_is_rejected(get_saved_model_path, monkeypatch):
    metadata = wordgan.load(get_saved_model_path("latent")).metadata
    context = DistributedContext(1, 2)
    monkeypatch.setattr(DistributedContext, "broadcast_value", lambda *_: metadata)
    validate_same_as_main_process(metadata, context)
    with pytest.raises(wordgan.WordganError, match="Process 1 has a different corpus fingerprint"):
        validate_same_as_main_process(metadata.model_copy(update={"corpus_fingerprint": "0"}), context)


def test_torchrun_resumes_a_single_process_run(make_tiny_config, grammar_lines, tmp_path):
    def interrupt(progress):
        if progress.step == 5:
            signal.raise_signal(signal.SIGINT)

    corpus_path = tmp_path / "corpus.txt"
    corpus_path.write_text("\n".join(grammar_lines))
    directory = tmp_path / "model"
    with pytest.raises(KeyboardInterrupt):
        wordgan.train(corpus_path, directory, steps=12, progress=interrupt, **make_tiny_config("likelihood"))
    launcher = [
        "-m",
        "torch.distributed.run",
        "--master-addr",
        "127.0.0.1",
        "--master-port",
        find_free_port(),
    ]
    arguments = ["-m", "wordgan", "train", corpus_path, "--out", directory, "--resume", "--device", "cpu"]
    command = [sys.executable, *launcher, "--nproc-per-node", "2", *arguments]
    result = subprocess.run(
        command, env=os.environ | ENVIRONMENT, capture_output=True, text=True, timeout=300
    )
    assert result.returncode == 0, result.stderr
    assert result.stderr.count("on cpu in 2 processes") == result.stderr.count("Trained for 12 steps") == 1
    assert wordgan.load(directory).metadata.finished
