"""Data-parallel training under `torchrun`.

Each rank samples its own batches and all average their gradients, so their weights stay equal. Rank 0 makes
every other change to the model and broadcasts it. DistributedDataParallel is not used, since it fails with
gradient penalties and with a critic that is called twice.
"""

import atexit
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import numpy as np
import torch
from pydantic import TypeAdapter
from torch import Tensor, distributed, nn

from wordgan.errors import WordganError, summarize_error

# A process that exits is detected at once. The timeout is for a machine that stops responding.
_TIMEOUT = timedelta(minutes=30)


@dataclass(frozen=True)
class DistributedContext:
    """A process's rank, and the collective operations. Every rank must call each of those."""

    rank: int = 0
    world_size: int = 1

    @classmethod
    def from_environment(cls) -> DistributedContext:
        """Return the context that the launcher's variables describe, or that of a single process."""
        if not {"RANK", "WORLD_SIZE", "MASTER_ADDR"} <= os.environ.keys():
            return cls()
        return cls(int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"]))

    @property
    def is_main_process(self) -> bool:
        return self.rank == 0

    def init_process_group(self, device: torch.device) -> None:
        """Connect to the other ranks. The group lasts as long as the process, and serves its later runs."""
        if self.world_size == 1 or distributed.is_initialized():
            return
        if device.type == "cuda":
            torch.cuda.set_device(device)
        with _translate_distributed_errors():
            backend = "cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo"
            distributed.init_process_group(backend, timeout=_TIMEOUT)
        atexit.register(distributed.destroy_process_group)

    def get_rank_seed(self, seed: int) -> int:
        """Return a different seed on each rank. Rank 0 keeps `seed`."""
        if self.is_main_process:
            return seed
        return int(np.random.SeedSequence([seed, self.rank]).generate_state(1)[0])

    def all_reduce_gradients(
        self, parameters: Sequence[Tensor], losses: dict[str, Tensor]
    ) -> dict[str, Tensor]:
        """Replace the gradients of `parameters` by their means over the ranks. Return the mean `losses`."""
        if self.world_size == 1:
            return losses
        gradients = [
            torch.zeros_like(parameter) if parameter.grad is None else parameter.grad
            for parameter in parameters
        ]
        # A parameter that no rank's batch reaches must keep a gradient of None, or weight decay would apply.
        has_gradient = gradients[0].new_tensor([parameter.grad is not None for parameter in parameters])
        tensors = [has_gradient, *(loss.detach() for loss in losses.values()), *gradients]
        buffer = _to_backend_device(torch.cat([tensor.float().flatten() for tensor in tensors]))
        with _translate_distributed_errors():
            distributed.all_reduce(buffer)
        buffer = buffer.div_(self.world_size).to(has_gradient.device)
        has_gradient, *means = buffer.split([tensor.numel() for tensor in tensors])
        for parameter, mean, is_used in zip(
            parameters, means[len(losses) :], has_gradient.tolist(), strict=True
        ):
            # Fused optimizers need a gradient with the strides of its parameter.
            parameter.grad = torch.empty_like(parameter).copy_(mean.view_as(parameter)) if is_used else None
        return {name: mean.view_as(losses[name]).clone() for name, mean in zip(losses, means, strict=False)}

    def all_gather(self, tensor: Tensor) -> Tensor:
        """Return every rank's `tensor`, stacked as [world_size, ...]. All are CPU tensors of one shape."""
        tensors = [tensor.clone() for _ in range(self.world_size)]
        if self.world_size > 1:
            with _translate_distributed_errors():
                distributed.all_gather(tensors, tensor)
        return torch.stack(tensors)

    def broadcast_module(self, module: nn.Module) -> None:
        """Overwrite the parameters and buffers of `module` with those of rank 0."""
        if self.world_size > 1:
            for tensor in module.state_dict().values():
                tensor.copy_(_broadcast_tensor(_to_backend_device(tensor)))

    def broadcast_value[T](self, value: T, value_type: Any) -> T:
        """Return rank 0's `value`, of `value_type`. It is sent as JSON, since a pickle could hold code."""
        if self.world_size == 1:
            return value
        adapter = TypeAdapter[T](value_type)
        return adapter.validate_json(self.broadcast_bytes(adapter.dump_json(value)))

    def broadcast_bytes(self, content: bytes) -> bytes:
        """Return rank 0's `content`."""
        length = int(_broadcast_tensor(torch.tensor(len(content))))
        buffer = bytearray(content if self.is_main_process else length)
        _broadcast_tensor(torch.frombuffer(buffer, dtype=torch.uint8))
        return bytes(buffer)


SINGLE_PROCESS = DistributedContext()


def _to_backend_device(tensor: Tensor) -> Tensor:
    """Return `tensor` contiguous and on CUDA or the CPU, since no backend can send from another device."""
    return (tensor if tensor.is_cuda else tensor.cpu()).contiguous()


def _broadcast_tensor(tensor: Tensor) -> Tensor:
    with _translate_distributed_errors():
        distributed.broadcast(tensor, 0)
    return tensor


@contextmanager
def _translate_distributed_errors() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise WordganError(
            f"Another process of this run has stopped or is unreachable ({summarize_error(error)}). "
            "Fix the error that it reports, and continue with `resume=True`."
        ) from error
