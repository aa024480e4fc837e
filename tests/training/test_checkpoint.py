import torch
from torch import nn

from wordgan.runtime.distributed import SINGLE_PROCESS
from wordgan.training.budget import TrainerState
from wordgan.training.checkpoint import Checkpoint
from wordgan.training.stage import Stage, Update
from wordgan.training.step import run_training_step

CPU = torch.device("cpu")


def build_networks_and_stage(names):
    networks = nn.ParameterDict([(name, nn.Parameter(torch.zeros(()))) for name in names])
    optimizer = torch.optim.Adam(networks.parameters())
    return networks, Stage(
        [Update("test", optimizer, int, lambda _: {"loss": networks["a"] - networks["b"]})]
    )


def test_optimizer_state_follows_parameter_names_when_their_order_changes():
    networks, stage = build_networks_and_stage("ab")
    run_training_step(stage, 0, 1.0, CPU)
    checkpoint = Checkpoint.capture(TrainerState(), networks, {}, stage, CPU, SINGLE_PROCESS)

    reordered, stage = build_networks_and_stage("ba")
    checkpoint.restore_stage(reordered, stage, CPU, SINGLE_PROCESS)

    state = stage.updates[0].optimizer.state
    assert list(reordered) == ["b", "a"]
    assert state[reordered["a"]]["exp_avg"] > 0 > state[reordered["b"]]["exp_avg"]
