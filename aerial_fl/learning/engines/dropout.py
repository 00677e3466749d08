"""Dropout masks that are a hash of a key, so that they are the same in any engine, thread or device."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode

SHARED_AXES: dict[Callable[..., Tensor], int] = {
    functional.dropout: 0,
    functional.dropout1d: 1,
    functional.dropout2d: 2,
    functional.dropout3d: 3,
}
"""torch's kinds of dropout, and the number of last axes that each drops as a whole."""


def mask_shape(function: Callable[..., Tensor], shape: Sequence[int]) -> tuple[int, ...]:
    shared = SHARED_AXES[function]
    return (*shape[: len(shape) - shared], *[1] * shared)


def dropout_mask(keys: Tensor, call: int, shape: Sequence[int], p: float, dtype: torch.dtype) -> Tensor:
    """(len(keys), *shape) Factors of 0 or 1 / (1 - p), for a forward pass's dropout number `call`.

    The hash is MurmurHash3's finaliser in wrapping 32-bit integers. A longer first axis extends a mask.
    """
    counters = torch.arange(math.prod(shape), dtype=torch.int32, device=keys.device)
    bits = counters.mul_(-1640531535) ^ (keys[:, None] + call).mul_(-1028477387)
    for shift, factor in ((16, -2048144789), (13, -1028477387)):
        bits.bitwise_xor_(bits >> shift).mul_(factor)
    kept = bits >= min(round(p * 2**32), 2**32 - 1) - 2**31
    return kept.to(dtype).mul_(1 / (1 - p) if p < 1 else 0).view(len(keys), *shape)


class KeyedDropout(TorchFunctionMode):
    """Gives one forward pass, on this thread, the masks of `key`."""

    def __init__(self, key: int) -> None:
        super().__init__()
        self._key, self._calls = key, 0

    def __torch_function__(
        self, func: Callable[..., Any], types: object, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        if func not in SHARED_AXES or not kwargs["training"]:
            return func(*args, **kwargs or {})
        (inputs,) = args
        keys = torch.tensor([self._key], dtype=torch.int32, device=inputs.device)
        mask = dropout_mask(keys, self._calls, mask_shape(func, inputs.shape), kwargs["p"], inputs.dtype)[0]
        self._calls += 1
        return inputs.mul_(mask) if kwargs["inplace"] else inputs * mask
