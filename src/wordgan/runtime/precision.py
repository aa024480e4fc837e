"""Mixed precision, where the hardware makes it faster."""

import torch


def create_autocast_context(device: torch.device) -> torch.autocast:
    """Return a bfloat16 autocast context. It is disabled unless `device` has bfloat16 instructions."""
    if device.type == "cuda":
        return torch.autocast("cuda", torch.bfloat16, torch.cuda.is_bf16_supported(including_emulation=False))
    is_enabled = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.autocast("cpu", torch.bfloat16, is_enabled)
