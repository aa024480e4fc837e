"""The table of docs/performance.md: each job beside its baseline, with the ratio and the peak memory."""

import argparse
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from runs import print_table, write_rotated_copies
from speed_timing import CPU_TIME_VARIABLE, Result, run_script, run_worker, time_command

type Rows = Iterator[tuple[str, Result]]

WORDGAN = ["-m", "wordgan"]


@dataclass(frozen=True)
class Inputs:
    captions: Path
    captions_test: Path
    news: Path
    captions_model: Path | None
    news_model: Path | None
    vectors: Path | None
    gensim_python: str | None
    work_directory: Path


def add_baseline(result: Result, baseline_name: str, baseline: Result) -> Result:
    speedup = baseline["seconds"] / result["seconds"]
    return result | {"Baseline": baseline_name, "Its seconds": baseline["seconds"], "Speedup": speedup}


def list_precisions() -> dict[str, bool]:
    """Return whether each precision of a PyTorch peer is bfloat16, which is slow without its instructions."""
    has_bfloat16 = "avx512_bf16" in Path("/proc/cpuinfo").read_text()
    return {"float32": False, "bfloat16": True} if has_bfloat16 else {"float32": False}


def time_generate(model: Path | None, line_count: int, until_first_line: bool = False) -> Result:
    return time_command([*WORDGAN, "generate", model, "-n", line_count, "--seed", 0], until_first_line)


@contextmanager
def occupy_core() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as process:
        try:
            yield
        finally:
            process.kill()


def time_captions(inputs: Inputs) -> Rows:
    result = time_generate(inputs.captions_model, 100_000)
    markovify = run_worker("peers.time_markovify", inputs.captions, 100_000, 10_000)
    yield "100,000 captions", add_baseline(result, "markovify", markovify)
    distilgpt2 = run_worker("peers.time_distilgpt2", inputs.captions, 100_000, 200)
    yield "100,000 captions", add_baseline(result, "distilgpt2", distilgpt2)


def time_news(inputs: Inputs) -> Rows:
    result = time_generate(inputs.news_model, 10_000)
    markovify = run_worker("peers.time_markovify", inputs.news, 10_000, 1000)
    yield "10,000 news sentences", add_baseline(result, "markovify", markovify)


def time_busy_core(inputs: Inputs) -> Rows:
    corpus = inputs.work_directory / "busy.txt"
    corpus.write_text("\n".join(inputs.captions.read_text().splitlines()[:3000]))
    arguments = [*WORDGAN, "train", corpus, "--recipe", "latent", "--steps", 150, "--out"]
    idle_training = time_command([*arguments, inputs.work_directory / "idle"])
    idle_generation = time_generate(inputs.captions_model, 20_000)
    with occupy_core():
        busy_training = time_command([*arguments, inputs.work_directory / "busy"])
        busy_generation = time_generate(inputs.captions_model, 20_000)
    yield "150 training steps beside a busy core", add_baseline(busy_training, "Idle", idle_training)
    yield "20,000 captions beside a busy core", add_baseline(busy_generation, "Idle", idle_generation)


def time_controls(inputs: Inputs) -> Rows:
    durations = run_worker("ours.time_controls", inputs.captions_model, inputs.captions)
    megabytes = durations.pop("MB")
    baseline = {"seconds": durations.pop("plain")}
    for name, seconds in durations.items():
        result = {"seconds": seconds, "MB": megabytes}
        yield f"3,000 captions with {name}", add_baseline(result, "No constraint", baseline)


def time_labels(inputs: Inputs) -> Rows:
    durations = run_worker("ours.time_labels", inputs.captions)
    result = {"seconds": durations["all"]}
    yield "1,000 lines over 1,000 labels", add_baseline(result, "One label", {"seconds": durations["one"]})


def time_long_lines(inputs: Inputs) -> Rows:
    result, baseline = (run_worker("ours.time_long_lines", inputs.captions, count) for count in (2000, 200))
    yield "`evaluate --train` on 2,000 lines of 500 words", add_baseline(result, "200 lines", baseline)


def time_bleu(inputs: Inputs) -> Rows:
    result, baseline = (
        run_worker(f"{side}.time_bleu", inputs.captions, inputs.captions_test) for side in ("ours", "peers")
    )
    yield "BLEU and Self-BLEU 2-5, 10,000 against 10,000", add_baseline(result, "fast-bleu", baseline)


def time_glove(inputs: Inputs) -> Rows:
    uncached, cached = (run_worker("ours.time_vector_file", inputs.vectors) for _ in range(2))
    baseline = run_script("gensim", inputs.vectors, python=inputs.gensim_python)
    yield "Reading `glove.6B.50d.txt`", add_baseline(uncached, "gensim", baseline)
    yield "Reading it from the cache", cached


def time_wgan_1d(inputs: Inputs) -> Rows:
    result = run_worker("ours.time_wgan_1d", inputs.captions)
    for precision, is_bfloat16 in list_precisions().items():
        baseline = run_worker("peers.time_wgan_1d", is_bfloat16)
        yield (
            "A `wgan-1d` step with 64 channels",
            add_baseline(result, f"Plain PyTorch, {precision}", baseline),
        )


def time_char_gru(inputs: Inputs) -> Rows:
    result = run_worker("ours.time_char_gru", inputs.captions)
    for precision, is_bfloat16 in list_precisions().items():
        baseline = run_worker("peers.time_char_gru", result["alphabet_size"], is_bfloat16)
        yield (
            "A `char-gru` step at length 32",
            add_baseline(result, f"One pass per prefix, {precision}", baseline),
        )


def time_startup(inputs: Inputs) -> Rows:
    trials = [
        (
            time_command([*WORDGAN, "--help"]),
            time_generate(inputs.captions_model, 10, until_first_line=True),
            time_command(["-c", "import torch"]),
        )
        for _ in range(3)
    ]
    help_result, first_line, baseline = (
        min(results, key=lambda result: result["seconds"]) for results in zip(*trials, strict=True)
    )
    yield "`--help`", add_baseline(help_result, "`import torch`", baseline)
    yield "The first line from `generate`", add_baseline(first_line, "`import torch`", baseline)


def time_vocabulary(inputs: Inputs) -> Rows:
    large, small = (run_worker("ours.time_vocabulary", size) for size in (400_000, 5000))
    titles = {"vectors": "A GloVe step", "autoencoder": "An autoencoder step", "gan": "A GAN step"}
    for stage, title in titles.items():
        result = {"seconds": large[stage], "MB": large["MB"]}
        yield f"{title} with 400,000 words", add_baseline(result, "5,000 words", {"seconds": small[stage]})


def time_million(inputs: Inputs) -> Rows:
    for line_count in (10_000, 1_000_000):
        yield f"{line_count:,} captions", time_generate(inputs.captions_model, line_count)


def time_large_corpus(inputs: Inputs) -> Rows:
    corpus = inputs.work_directory / "large.txt"
    write_rotated_copies(inputs.news, 10, corpus)
    arguments = [
        "train",
        corpus,
        "--recipe",
        "latent",
        "--out",
        inputs.work_directory / "large",
        "--minutes",
        5,
    ]
    yield "Training for 5 minutes on ten times the news", time_command([*WORDGAN, *arguments])


# Each job's function, and the options that it needs.
JOBS = {
    "captions": (time_captions, ["captions_model"]),
    "news": (time_news, ["news_model"]),
    "busy": (time_busy_core, ["captions_model"]),
    "controls": (time_controls, ["captions_model"]),
    "labels": (time_labels, []),
    "long-lines": (time_long_lines, []),
    "bleu": (time_bleu, []),
    "glove": (time_glove, ["vectors", "gensim_python"]),
    "wgan-1d": (time_wgan_1d, []),
    "char-gru": (time_char_gru, []),
    "start": (time_startup, ["captions_model"]),
    "vocabulary": (time_vocabulary, []),
    "million": (time_million, ["captions_model"]),
    "large-corpus": (time_large_corpus, []),
}
SLOW_JOBS = ("million", "large-corpus")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the corpora, laid out as benchmarks/README.md describes")
    parser.add_argument("--captions-model", type=Path, help="the recipe latent, trained on the captions")
    parser.add_argument("--news-model", type=Path, help="the recipe latent, trained on the news")
    parser.add_argument("--vectors", type=Path, help="glove.6B.50d.txt")
    parser.add_argument("--gensim-python", help="a Python that has gensim, which needs an older version")
    parser.add_argument(
        "--only", nargs="+", choices=JOBS, help=f"by default all but {' and '.join(SLOW_JOBS)}"
    )
    parser.add_argument(
        "--cpu-time", action="store_true", help="for a busy machine: CPU seconds on one thread"
    )
    arguments = parser.parse_args()
    job_names = arguments.only or [name for name in JOBS if name not in SLOW_JOBS]
    for name in job_names:
        for option in JOBS[name][1]:
            if not getattr(arguments, option):
                parser.error(f"the job {name} needs --{option.replace('_', '-')}")
    if arguments.cpu_time:
        os.environ |= {CPU_TIME_VARIABLE: "1", "OMP_NUM_THREADS": "1"}
    with TemporaryDirectory() as work_directory:
        os.environ["WORDGAN_CACHE"] = work_directory  # The first read of a vector file must find no cache.
        inputs = Inputs(
            arguments.data / "captions/train.txt",
            arguments.data / "captions/test.txt",
            arguments.data / "news/train.txt.gz",
            arguments.captions_model,
            arguments.news_model,
            arguments.vectors,
            arguments.gensim_python,
            Path(work_directory),
        )
        rows = (row for name in job_names for row in JOBS[name][0](inputs))
        print_table(rows, ["seconds", "MB", "Baseline", "Its seconds", "Speedup"])


if __name__ == "__main__":
    main()
