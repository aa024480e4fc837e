"""Device selection, and the state of torch's default random number generators."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from wordgan.errors import WordganError


def select_device(name: str | None) -> torch.device:
    """Return the device `name`, or that of WORDGAN_DEVICE, or the first available of CUDA, MPS and CPU."""
    name = name or os.environ.get("WORDGAN_DEVICE")
    name = name or ("cuda" if torch.cuda.is_available() else "mps" if torch.mps.is_available() else "cpu")
    if name == "cuda":  # Under torchrun, each process of a machine takes its own GPU.
        name = f"cuda:{os.environ.get('LOCAL_RANK', 0)}"
    try:
        device = torch.device(name)
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise WordganError(
            f"`device` or WORDGAN_DEVICE must name an available device, got {name!r}. "
            "Pass `device='cpu'`, or set neither."
        ) from error
    return device


class SkipInitialization(TorchFunctionMode):
    """Skips the functions of `torch.nn.init` on meta tensors, where they take 0.5 s to import SymPy."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        if getattr(func, "__module__", None) == "torch.nn.init" and kwargs["tensor"].is_meta:
            return kwargs["tensor"]
        return func(*args, **(kwargs or {}))


def get_rng_states(device: torch.device) -> dict[str, Tensor]:
    """Return the states of the default generators of the CPU and of `device`, by device type."""
    states = {"cpu": torch.get_rng_state()}
    if device.type != "cpu":
        states[device.type] = torch.get_device_module(device).get_rng_state(device)
    return states


def set_rng_states(states: Mapping[str, Tensor], device: torch.device) -> None:
    """Restore a result of `get_rng_states`, which may come from another type of device."""
    torch.set_rng_state(states["cpu"])
    if device.type != "cpu" and device.type in states:
        torch.get_device_module(device).set_rng_state(states[device.type], device)


@contextmanager
def fork_rng(seed: int, device: torch.device) -> Iterator[None]:
    """Seed the default generators of the CPU and of `device`, and restore their states on exit."""
    with torch.random.fork_rng([] if device.type == "cpu" else [device], device_type=device.type):
        # torch.manual_seed would also seed every other GPU, whose state is not restored.
        generators = {"cpu": torch.Generator(), device.type: torch.Generator(device)}
        states = {name: generator.manual_seed(seed).get_state() for name, generator in generators.items()}
        set_rng_states(states, device)
        yield
