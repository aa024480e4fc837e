import pytest
import torch

import wordgan
from wordgan.training import trainer
from wordgan.training.step import run_training_step

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")

SMALL_MATRIX = {"matrix.channels": 8}
SMALL_RECURRENT = {"generator.hidden": 8, "gan.generator_steps": 2, "curriculum.lengths": []}
SETTINGS = {
    **dict.fromkeys(["matrix", "dcgan-1", "dcgan-2", "wgan-1d", "wgan-2d"], SMALL_MATRIX),
    **dict.fromkeys(["recurrent", "char-gru", "char-bilstm", "char-bilstm-small"], SMALL_RECURRENT),
}


@pytest.mark.parametrize("name", SETTINGS)
def test_training_step_does_not_synchronize_on_cuda(name, grammar_lines, monkeypatch):
    def run_checked_step(*arguments):
        torch.cuda.set_sync_debug_mode("error")
        try:
            return run_training_step(*arguments)
        finally:
            torch.cuda.set_sync_debug_mode("default")

    monkeypatch.setattr(trainer, "run_training_step", run_checked_step)
    model = wordgan.train(
        grammar_lines, recipe=name, vectors="fitted", settings=SETTINGS[name], steps=20, device="cuda"
    )
    assert model.log[-1]["step"] == 20
