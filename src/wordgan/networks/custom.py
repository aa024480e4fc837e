"""Adapters from the modules of a user's `Parts` to the interfaces of the built-in networks."""

from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor, nn

from wordgan.networks.cells import CellState
from wordgan.networks.recurrent import GeneratorStep, StepGenerator


class CustomCritic(nn.Module):
    """Stores a custom critic's weights in a model. `module` is None if its code was not passed.

    Generation needs no critic, so the model opens without the code, and the weights are kept for `save`.
    """

    def __init__(self, module: nn.Module | None) -> None:
        super().__init__()
        self.module = module
        self.has_weights = True  # False from loading format 1, which did not store them, until it is trained.
        self._unassigned_weights: dict[str, Tensor] = {}
        self.register_load_state_dict_pre_hook(CustomCritic._prepare_loading)
        self.register_state_dict_post_hook(CustomCritic._finish_state_dict)

    def forward(self, samples: Tensor, *conditions: Tensor) -> Tensor:
        """Return the scores of `samples`. A model with custom networks has only empty `conditions`."""
        assert self.module is not None
        self.has_weights = True
        # cuDNN's RNNs lack the second derivative that a gradient penalty needs.
        has_rnn = any(isinstance(layer, nn.RNNBase) for layer in self.module.modules())
        with torch.backends.cudnn.flags(enabled=False) if has_rnn else nullcontext():
            return self.module(samples)

    def _prepare_loading(self, state_dict: dict[str, Tensor], prefix: str, *_: Any) -> None:
        keys = [key for key in state_dict if key.startswith(prefix)]
        if self.module is None:
            self._unassigned_weights = {key.removeprefix(prefix): state_dict.pop(key) for key in keys}
        elif not keys:
            state_dict.update(self.module.state_dict(prefix=f"{prefix}module."))
            self.has_weights = False

    def _finish_state_dict(self, state_dict: dict[str, Tensor], prefix: str, *_: Any) -> None:
        if not self.has_weights:
            for key in [key for key in state_dict if key.startswith(prefix)]:
                del state_dict[key]
        state_dict.update({prefix + key: weight for key, weight in self._unassigned_weights.items()})


class CustomLatentGenerator(nn.Module):
    """`module` maps noise [n, noise_dim] to standardized latents [n, latent_dim]."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module

    def forward(self, noise: Tensor, conditioning: Tensor) -> Tensor:
        return self.module(noise).float()


class CustomStepGenerator(StepGenerator):
    """`module` maps token vectors [n, dim] and a state [n, hidden_size] to outputs [n, dim] and a state."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module

    def create_state(self, noise: Tensor) -> CellState:
        return (noise,)

    def build_step(self) -> GeneratorStep:
        def run_step(state: CellState, vectors: Tensor) -> tuple[CellState, Tensor]:
            outputs, hidden = self.module(vectors, state[0])
            return (hidden.float(),), outputs.float()

        return run_step
