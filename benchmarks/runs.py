"""What the benchmarks share: training through the command line, scoring, and caching the results."""

import argparse
import gzip
import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import wordgan

type Result = dict[str, Any]


class Dataset(NamedTuple):
    train: Path
    test: Path


@dataclass(frozen=True)
class Workspace:
    """The directories of a benchmark. A cached result is reused, so a benchmark can be restarted."""

    data_directory: Path
    work_directory: Path
    vectors: str
    selected_names: Sequence[str]

    @classmethod
    def from_arguments(cls, description: str | None) -> Self:
        parser = argparse.ArgumentParser(description=description)
        parser.add_argument("data", type=Path, help="the corpora, laid out as benchmarks/README.md describes")
        parser.add_argument("work", type=Path, help="a directory for models, samples and results")
        parser.add_argument("--vectors", default="glove.6B.50d", help="GloVe 6B 50d, by name or as a file")
        parser.add_argument("--only", nargs="*", default=[], help="the names of the runs to make")
        arguments = parser.parse_args()
        arguments.work.mkdir(parents=True, exist_ok=True)
        return cls(arguments.data, arguments.work, arguments.vectors, arguments.only)

    @property
    def captions(self) -> Dataset:
        return Dataset(self.data_directory / "captions/train.txt", self.data_directory / "captions/test.txt")

    @property
    def news(self) -> Dataset:
        return Dataset(self.data_directory / "news/train.txt.gz", self.data_directory / "news/test.txt.gz")

    def is_selected(self, name: str) -> bool:
        return not self.selected_names or name in self.selected_names

    def train_model(self, name: str, corpus: Path, options: Sequence[str]) -> Result:
        """Train into the subdirectory `name`, and return the run's steps, seconds and peak memory."""

        def run_training() -> Result:
            model_directory = self.work_directory / name
            _, megabytes = run_wordgan(["train", corpus, "--out", model_directory, "--resume", *options])
            metadata = wordgan.load(model_directory).metadata
            return {"steps": metadata.steps, "seconds": metadata.seconds, "MB": megabytes}

        return self.load_or_compute(f"{name}.run", run_training)

    def score_model(
        self, name: str, model_name: str, dataset: Dataset, line_count: int, options: Sequence[str] = ()
    ) -> Result:
        """Generate into `name`.txt. Return each score of `evaluate --judge`, and real text's under "real"."""

        def compute_scores() -> Result:
            samples = self.work_directory / f"{name}.txt"
            samples.unlink(missing_ok=True)
            model_directory = self.work_directory / model_name
            run_wordgan(
                ["generate", model_directory, "-n", line_count, "--seed", 0, "--out", samples, *options]
            )
            scores = wordgan.evaluate(samples, dataset.test, dataset.train, lines=line_count, judge=True)
            real_scores = {key: score.real for key, score in scores.items()}
            return {key: score.samples for key, score in scores.items()} | {"real": real_scores}

        return self.load_or_compute(f"{name}.scores", compute_scores)

    def load_or_compute(self, name: str, compute_result: Callable[[], Result]) -> Result:
        path = self.work_directory / f"{name}.json"
        if not path.exists():
            path.write_text(json.dumps(compute_result()))
        return json.loads(path.read_text())


def run_wordgan(arguments: Sequence[object]) -> tuple[float, int]:
    """Run a wordgan command, and return its CPU seconds and its peak memory in MB (on Linux)."""
    command = [sys.executable, "-m", "wordgan", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"wordgan {arguments[0]} failed.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024


def write_rotated_copies(gzip_path: Path, copy_count: int, output_path: Path) -> int:
    """Repeat a corpus with each line's words rotated, so that the lines differ. Return the line count."""
    line_count = 0
    with output_path.open("w", encoding="utf-8") as file:
        for shift in range(copy_count):
            with gzip.open(gzip_path, "rt", encoding="utf-8") as lines:
                for words in map(str.split, lines):
                    file.write(" ".join(words[shift:] + words[:shift]) + "\n")
                    line_count += 1
    return line_count


def print_table(rows: Iterable[tuple[str, Result]], columns: Sequence[str]) -> None:
    """Print a Markdown table, each row as soon as it is computed."""
    print("| | " + " | ".join(columns) + " |\n" + "|---" * (len(columns) + 1) + "|")
    for name, row in rows:
        print(
            f"| {name} | " + " | ".join(_format_cell(row.get(column)) for column in columns) + " |",
            flush=True,
        )
    print()


def _format_cell(value: object) -> str:
    if not isinstance(value, int | float):
        return "" if value is None else str(value)
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
