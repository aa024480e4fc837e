"""The figures of docs/training.md and docs/corpus.md: resuming after kills, and reading a large corpus."""

import random
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator

from runs import Result, Workspace, print_table, run_wordgan, write_rotated_copies

import wordgan
from wordgan.text.grammar import sentences

KILL_COUNTS = {"latent": 7, "likelihood": 6, "matrix": 7}
STEP_COUNTS = {"latent": 1200, "likelihood": 1000, "matrix": 500}
# With a checkpoint after nearly every step, many kills interrupt the writing of one.
FREQUENT_CHECKPOINT_PROGRAM = """
from wordgan.cli.app import main
from wordgan.training import trainer
trainer.CHECKPOINT_SECONDS = 0.03
main()
"""


def kill_and_resume(workspace: Workspace) -> Iterator[tuple[str, Result]]:
    rng = random.Random(0)
    corpus = workspace.work_directory / "grammar.txt"
    corpus.write_text("\n".join(sentences(1000, 0)), encoding="utf-8")
    for recipe, kill_count in KILL_COUNTS.items():
        reference_directory = workspace.work_directory / f"{recipe}-uninterrupted"
        killed_directory = workspace.work_directory / f"{recipe}-killed"
        directories = (reference_directory, killed_directory)
        for directory in directories:
            shutil.rmtree(directory, ignore_errors=True)
        arguments = [
            "train",
            corpus,
            "--recipe",
            recipe,
            "--steps",
            str(STEP_COUNTS[recipe]),
            "--resume",
            "--out",
        ]
        run_wordgan([*arguments, reference_directory])
        duration = wordgan.load(reference_directory).metadata.seconds
        effective_kill_count = 0
        for _ in range(kill_count):
            command = [sys.executable, "-c", FREQUENT_CHECKPOINT_PROGRAM, *arguments, killed_directory]
            with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
                assert process.stderr
                next((line for line in process.stderr if line.startswith(b"Training")), None)
                time.sleep(rng.uniform(0, 1.5 * duration / kill_count))
                process.kill()
            if process.returncode < 0:
                effective_kill_count += 1
        run_wordgan([*arguments, killed_directory])
        distinct_weights = {(directory / "weights.safetensors").read_bytes() for directory in directories}
        yield (
            recipe,
            {"kills": effective_kill_count, "same weights": "yes" if len(distinct_weights) == 1 else "NO"},
        )


def time_reading(workspace: Workspace) -> Iterator[tuple[str, Result]]:
    for copy_count in (1, 10):
        path = workspace.work_directory / f"news-{copy_count}.txt"
        line_count = write_rotated_copies(workspace.news.train, copy_count, path)
        seconds, megabytes = run_wordgan(["inspect", path])
        path.unlink()
        yield f"{copy_count} x news", {"lines": line_count, "CPU seconds": seconds, "MB": megabytes}


if __name__ == "__main__":
    workspace = Workspace.from_arguments(__doc__)
    if workspace.is_selected("kills"):
        print_table(kill_and_resume(workspace), ["kills", "same weights"])
    if workspace.is_selected("reading"):
        print_table(time_reading(workspace), ["lines", "CPU seconds", "MB"])
