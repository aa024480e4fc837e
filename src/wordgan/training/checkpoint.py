"""All the state that a run needs to resume exactly."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import safetensors.torch
import torch
from torch import Tensor, nn

from wordgan.runtime.devices import get_rng_states, set_rng_states
from wordgan.runtime.distributed import DistributedContext
from wordgan.storage.migrations import name_indexed_parameters
from wordgan.training.budget import TrainerState
from wordgan.training.stage import Stage


@dataclass(frozen=True)
class Checkpoint:
    """A trainer's state, and tensors named "SECTION/NAME".

    model                        the networks' state dict; a checkpoint at the start of a stage has no more
    best                         the stage's best state dict so far
    auxiliary                    the state dict of the stage's `auxiliary_module`
    rng                          the generator states [world_size, ...], by device type
    optimizer/UPDATE/PARAMETER   an optimizer's state for "model.NAME" or "auxiliary.NAME"
    """

    state: TrainerState = field(default_factory=TrainerState)
    tensors: dict[str, Tensor] = field(default_factory=dict)

    @classmethod
    def from_sections(cls, state: TrainerState, sections: Mapping[str, Mapping[str, Tensor]]) -> Checkpoint:
        tensors = {
            f"{section_name}/{name}": tensor
            for section_name, section in sections.items()
            for name, tensor in section.items()
        }
        return cls(state, tensors)

    @classmethod
    def capture(
        cls,
        state: TrainerState,
        networks: nn.Module,
        best_weights: Mapping[str, Tensor],
        stage: Stage,
        device: torch.device,
        context: DistributedContext,
    ) -> Checkpoint:
        """Return a checkpoint that shares the live tensors. Every rank must call this."""
        sections = {
            "model": networks.state_dict(),
            "best": best_weights,
            "auxiliary": stage.auxiliary_module.state_dict(),
            "rng": {
                name: context.all_gather(rng_state) for name, rng_state in get_rng_states(device).items()
            },
        }
        parameter_names = _name_parameters(networks, stage)
        for update in stage.updates:
            for parameter, parameter_state in update.optimizer.state.items():
                sections[f"optimizer/{update.name}/{parameter_names[parameter]}"] = parameter_state
        return cls.from_sections(state, sections)

    def get_section(self, section_name: str) -> dict[str, Tensor]:
        prefix = f"{section_name}/"
        return {
            name.removeprefix(prefix): tensor
            for name, tensor in self.tensors.items()
            if name.startswith(prefix)
        }

    def broadcast(self, context: DistributedContext) -> Checkpoint:
        """Return rank 0's checkpoint. The other ranks may be on machines without the model directory."""
        if context.world_size == 1:
            return self
        tensors = safetensors.torch.load(context.broadcast_bytes(safetensors.torch.save(self.tensors)))
        return Checkpoint(context.broadcast_value(self.state, TrainerState), tensors)

    def restore_stage(
        self, networks: nn.Module, stage: Stage, device: torch.device, context: DistributedContext
    ) -> None:
        """Load the auxiliary weights, optimizer states and generator states into a newly built `stage`."""
        stage.auxiliary_module.load_state_dict(self.get_section("auxiliary"))
        parameter_names = _name_parameters(networks, stage)
        for update in stage.updates:
            optimizer = update.optimizer
            names = [
                parameter_names[parameter]
                for group in optimizer.param_groups
                for parameter in group["params"]
            ]
            indices = {name: index for index, name in enumerate(names)}
            optimizer_state: dict[int, dict[str, Tensor]] = {}
            for key, tensor in name_indexed_parameters(
                self.get_section(f"optimizer/{update.name}"), names
            ).items():
                name, _, state_name = key.rpartition("/")
                optimizer_state.setdefault(indices[name], {})[state_name] = tensor
            optimizer.load_state_dict({**optimizer.state_dict(), "state": optimizer_state})
        rng_states = self.get_section("rng")
        if context.rank < len(rng_states["cpu"]):  # A rank that the run did not have keeps its new seed.
            set_rng_states(
                {name: states[context.rank].clone() for name, states in rng_states.items()}, device
            )


def _name_parameters(networks: nn.Module, stage: Stage) -> dict[Tensor, str]:
    named_parameters = [
        *stage.auxiliary_module.named_parameters("auxiliary"),
        *networks.named_parameters("model"),
    ]
    return {parameter: name for name, parameter in named_parameters}
