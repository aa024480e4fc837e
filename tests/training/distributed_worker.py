"""One of the two ranks of test_distributed.py. Starting them is slow, so they run every case in turn."""

import json
import os
import signal
import sys
import zlib
from itertools import pairwise
from pathlib import Path

import torch
from torch import nn

import wordgan
from wordgan.objectives.adversarial import Relativistic
from wordgan.runs import eta
from wordgan.runtime.distributed import SINGLE_PROCESS, DistributedContext
from wordgan.training import trainer
from wordgan.training.batches import LengthBucketSampler
from wordgan.training.stage import Stage, Update
from wordgan.training.step import run_training_step

CONTEXT = DistributedContext.from_environment()
CONFIG = json.loads(Path(sys.argv[1]).read_text())
sample_rows = LengthBucketSampler.sample_rows


def compute_checksum(tensors):
    return zlib.crc32(b"".join(tensor.detach().numpy().tobytes() for tensor in tensors))


def trace_run(directory, recipe, interruption=None, source=CONFIG["lines"], **kwargs):
    """Train, and return what this rank observed. `interruption` is (rank, step count, signal)."""
    trace = {"parameters": [], "rng_states": [], "batches": [], "progress_count": 0}

    def run_traced_step(stage, *args):
        trace["rng_states"].append(compute_checksum([torch.get_rng_state()]))
        losses = run_training_step(stage, *args)
        groups = [group for update in stage.updates for group in update.optimizer.param_groups]
        trace["parameters"].append(compute_checksum(tensor for group in groups for tensor in group["params"]))
        if interruption and interruption[:2] == (CONTEXT.rank, len(trace["parameters"])):
            os.kill(os.getpid(), interruption[2])
        return losses

    def sample_traced_rows(sampler, step):
        rows = sample_rows(sampler, step)
        trace["batches"].append(sorted(rows.tolist()))
        return rows

    def count_progress(progress):
        trace["progress_count"] += 1

    trainer.run_training_step = run_traced_step
    LengthBucketSampler.sample_rows = sample_traced_rows
    try:
        model = wordgan.train(
            source,
            directory,
            device="cpu",
            progress=count_progress,
            **CONFIG["recipes"].get(recipe, {}),
            **kwargs,
        )
        trace["model"] = compute_checksum(model.method.networks.state_dict().values())
    except (KeyboardInterrupt, wordgan.WordganError) as error:
        trace["error"] = repr(error)
    return trace


def build_batch_norm_generator(length, width):
    return nn.Sequential(
        nn.Linear(128, length * width), nn.BatchNorm1d(length * width), nn.Unflatten(1, (length, width))
    )


def compute_step_result(rows, context):
    """Return the loss and the parameter changes of one step of a critic with a gradient penalty."""
    torch.manual_seed(0)
    critic = nn.Sequential(nn.Linear(4, 8), nn.Tanh(), nn.Linear(8, 1), nn.Flatten(0))
    real, fake = torch.randn(2, 16, 4)
    first_row_parameter = nn.Parameter(torch.ones(1))
    unused_parameter = nn.Parameter(torch.ones(1))
    parameters = [*critic.parameters(), first_row_parameter, unused_parameter]

    def compute_losses(iteration):
        with torch.autocast("cpu", enabled=False):
            loss = Relativistic(1.0).critic_loss(critic, real[rows], fake[rows])["loss"]
        return {"loss": loss + first_row_parameter.sum() / len(rows) if 0 in rows else loss}

    initial_values = nn.utils.parameters_to_vector(parameters)
    optimizer = torch.optim.SGD(parameters, 1, weight_decay=0.01)
    stage = Stage([Update("critic", optimizer, int, compute_losses, max_gradient_norm=0.1)])
    losses = run_training_step(stage, 0, 1.0, torch.device("cpu"), context)
    changes = nn.utils.parameters_to_vector(parameters) - initial_values
    return [losses["critic/loss"].item(), *changes.tolist()]


def run_cases():
    for recipe in CONFIG["recipes"]:
        yield recipe, trace_run(recipe, recipe, steps=10)
    yield (
        "batch norm",
        trace_run("batch-norm", "matrix", steps=6, parts=wordgan.Parts(build_batch_norm_generator)),
    )
    rows = [{"text": line, "end": line[-1], "prompt": prompt} for prompt, line in pairwise(CONFIG["lines"])]
    yield (
        "labels",
        trace_run("labels", "latent", source=rows, label_column="end", prompt_column="prompt", steps=14),
    )
    yield "half batch", compute_step_result(range(16)[CONTEXT.rank :: 2], CONTEXT)
    yield "whole batch", compute_step_result(range(16), SINGLE_PROCESS)
    yield "interrupted", trace_run("resumed", "latent", (1, 6, signal.SIGTERM), steps=10)
    yield "resumed", trace_run("resumed", None, resume=True)
    yield "finished", trace_run("resumed", None, resume=True)
    yield "minutes", trace_run("minutes", "likelihood", minutes=0.03)
    yield "killed", trace_run("killed", "latent", (1, 2, signal.SIGKILL), steps=10)


if __name__ == "__main__":
    # The trial steps of the time estimate would take longer than these runs.
    eta._measure_stage = lambda spec, method: eta.StageCost(1.0, 0.0, 0.0, 0.0)
    for case in run_cases():
        os.write(sys.stdout.fileno(), f"{json.dumps(case)}\n".encode())
