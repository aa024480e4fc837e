"""Linear layers for sampling, with 8-bit integer products on an x86 CPU.

Without bfloat16 instructions, oneDNN multiplies integers almost twice as fast as float32. The rounding error
is about 2% of an output's standard deviation.
"""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional as F

from wordgan.runtime.kernel_cache import compute_bucket_size

type Linear = Callable[[Tensor], Tensor]  # Maps [n, input_size] to [n, output_size].

_MIN_INPUT_SIZE = 128  # With fewer inputs, converting the outputs costs what the product saves.
# AVX2 adds two products in a saturating int16, and 2 * 255 * 63 still fits.
_MAX_WEIGHT = 63
_MAX_INPUT = 127
_INPUT_ZERO_POINT = 128
_MIN_MAGNITUDE = 1e-12


def build_linear(weight: Tensor, bias: Tensor | None, allow_int8: bool) -> Linear:
    """Return x -> x `weight`^T + `bias`, in integers if `allow_int8` is true and that is faster."""
    is_int8_faster = (
        weight.is_cpu
        and weight.shape[1] >= _MIN_INPUT_SIZE
        and not torch.is_autocast_enabled("cpu")
        and torch.backends.mkldnn.is_available()
        and torch.backends.cpu.get_cpu_capability().startswith("AVX")
    )
    if allow_int8 and is_int8_faster:
        return Int8Linear(weight, bias)
    return partial(F.linear, weight=weight, bias=bias)


class Int8Linear:
    """A dynamically quantized layer: one scale for each row of the weights, and one for a batch of inputs."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        self._scales = weight.abs().amax(dim=1).clamp(min=_MIN_MAGNITUDE) / _MAX_WEIGHT
        self._zero_points = torch.zeros(len(weight), dtype=torch.long)
        quantized = (weight / self._scales[:, None]).round().to(torch.int8).contiguous()
        self._packed_weight = torch.ops.onednn.qlinear_prepack(quantized, None)
        self._bias = bias

    def __call__(self, inputs: Tensor) -> Tensor:
        minimum, maximum = inputs.aminmax()
        scale = max(-minimum.item(), maximum.item(), _MIN_MAGNITUDE) / _MAX_INPUT
        quantized = torch.empty(compute_bucket_size(len(inputs)), inputs.shape[1], dtype=torch.uint8)
        # The conversion truncates, so adding 0.5 rounds. It is only vectorized by way of int16.
        shifted = torch.add(inputs.new_tensor(_INPUT_ZERO_POINT + 0.5), inputs, alpha=1 / scale)
        quantized[: len(inputs)] = shifted.short()
        outputs: Tensor = torch.ops.onednn.qlinear_pointwise(
            qx=quantized,
            x_scale=scale,
            x_zero_point=_INPUT_ZERO_POINT,
            qw=self._packed_weight,
            w_scale=self._scales,
            w_zero_point=self._zero_points,
            bias=self._bias,
            output_scale=1.0,
            output_zero_point=0,
            output_dtype=torch.float,
            post_op_name="none",
            post_op_args=[],
            post_op_algorithm="",
        )
        return outputs[: len(inputs)]
