"""Linear layers in each number type. All take and return float32."""

from collections.abc import Callable, Mapping
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

Linear = Callable[[Tensor], Tensor]
"""Maps float32 [tokens, inputs] to float32 [tokens, outputs]."""

# AVX2 adds two byte products in 16 bits, and 2 * 255 * 63 is the most that fits.
_MAX_WEIGHT = 63
_MAX_INPUT = 255
# Share of the mean spread added to each channel's, since the sample is small.
_SPREAD_FLOOR = 0.1
_TINY = 1e-8


def float_linear(weight: Tensor, bias: Tensor, dtype: torch.dtype) -> Linear:
    """Return a layer that multiplies in `dtype`."""
    weight, bias = weight.to(dtype), bias.to(dtype)
    return lambda inputs: functional.linear(inputs.to(dtype), weight, bias).float()


def quantise(weight: Tensor, bias: Tensor, sample: Tensor) -> dict[str, Tensor]:
    """Convert a layer to the tensors that `Int8Linear` needs.

    A few of ESM-2's channels are far larger than the rest and would use up the
    eight bits. So each is centred, and its scale is shared evenly between input
    and weight, as in SmoothQuant (Xiao et al. 2023).

    Args:
        weight: float32 [outputs, inputs].
        bias: float32 [outputs].
        sample: float32 [tokens, inputs], typical inputs of this layer.
    """
    mean, spread = sample.mean(0), sample.std(0)
    spread += _SPREAD_FLOOR * spread.mean()
    input_scale = ((weight.square().mean(0).sqrt() + _TINY) / spread).sqrt()
    smoothed = weight / input_scale
    step = smoothed.abs().amax(1).clamp_min(_TINY) / _MAX_WEIGHT
    levels = (smoothed / step[:, None]).round()
    return {
        "input_scale": input_scale,
        "input_shift": -mean * input_scale,
        "levels": levels.to(torch.int8),
        "step": step,
        "row_sum": levels.sum(1) * step,
        "bias": bias + weight @ mean,
    }


class Int8Linear:
    """A layer that multiplies bytes, with a range of its own for every token."""

    def __init__(self, tensors: Mapping[str, Tensor]) -> None:
        self._tensors = tensors
        # Packing all layers takes seconds, and only with VNNI is torch quick without.
        has_vnni = torch.cpu.get_capabilities().get("avx512_vnni")
        product = _plain_product if has_vnni else _packed_product
        self._multiply = product(tensors["levels"], tensors["step"])

    def __call__(self, inputs: Tensor) -> Tensor:
        own = self._tensors
        inputs = torch.addcmul(own["input_shift"], inputs, own["input_scale"])
        lowest = inputs.amin(1, keepdim=True)
        step = (inputs.amax(1, keepdim=True) - lowest).div_(_MAX_INPUT).add_(_TINY)
        # The cast truncates, so half a step is added to round. Torch vectorises
        # the cast to bytes only by way of int32.
        inputs.mul_(1 / step).add_(0.5 - lowest / step)
        outputs = self._multiply(inputs.to(torch.int32).to(torch.uint8))
        return outputs.mul_(step).add_(own["bias"]).addr_(lowest[:, 0], own["row_sum"])


def _plain_product(levels: Tensor, step: Tensor) -> Callable[[Tensor], Tensor]:
    """Return a map from uint8 [tokens, inputs] to float32 [tokens, outputs]."""
    return lambda inputs: torch._int_mm(inputs, levels.T).float().mul_(step)


def _packed_product(levels: Tensor, step: Tensor) -> Callable[[Tensor], Tensor]:
    """Return the same map, with the weights laid out for oneDNN."""
    return partial(
        torch.ops.onednn.qlinear_pointwise,
        x_scale=1.0,
        x_zero_point=0,
        qw=torch.ops.onednn.qlinear_prepack(levels, None),
        w_scale=step,
        w_zero_point=torch.zeros(len(step), dtype=torch.int64),
        bias=None,
        output_scale=1.0,
        output_zero_point=0,
        output_dtype=torch.float32,
        post_op_name="none",
        post_op_args=[],
        post_op_algorithm="",
    )
