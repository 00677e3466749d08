"""Where each of a model's changing values lies in the flat vector that travels."""

import copy
import hashlib
import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

from aerial_fl.errors import InputError
from aerial_fl.learning.types import Vector

MAX_VALUES = 250_000_000
"""The longest vector: 1 GB in float32, ten times a ResNet-50."""


@dataclass(frozen=True)
class Slot:
    """One tensor's place in the vector."""

    name: str
    shape: tuple[int, ...]
    start: int

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def stop(self) -> int:
        return self.start + self.size

    def of(self, flat: Tensor) -> Tensor:
        """This tensor as a view of `flat`, from (..., size) to (..., *shape)."""
        return flat[..., self.start : self.stop].view((*flat.shape[:-1], *self.shape))


class Layout:
    """The vector holds trained parameters, then float buffers, then integer buffers.

    An integer buffer travels as its offset from the initial value and is rounded on loading, so it stays
    exact however large it is. Left out are frozen parameters, the buffers of wholly frozen modules, and
    buffers that the state dict omits or that start non-finite, such as an attention mask.
    """

    def __init__(self, model: nn.Module, dtype: torch.dtype, device: torch.device) -> None:
        _check(model)
        self.dtype, self.device = dtype, device
        self._model = model.to(device, dtype)
        self._frozen = [name for name, module in model.named_modules() if _is_frozen(module)]
        fixed = {id(buffer) for name in self._frozen for buffer in model.get_submodule(name).buffers()}
        state = model.state_dict(keep_vars=True)
        self._buffers = {name: value for name, value in model.named_buffers() if id(value) not in fixed}
        sent = {k: v for k, v in self._buffers.items() if k in state and v.isfinite().all()}
        trained = {name: value for name, value in model.named_parameters() if value.requires_grad}
        changing = {**trained, **dict(sorted(sent.items(), key=lambda item: not item[1].is_floating_point()))}

        self.slots: dict[str, Slot] = {}
        self.size = 0
        for name, value in changing.items():
            self.slots[name] = Slot(name, tuple(value.shape), self.size)
            self.size += value.numel()
        self.trained = [self.slots[name] for name in trained]
        self.parameter_count = self.trained[-1].stop
        self.whole_size = sum(value.numel() for value in state.values())
        """All values of the state dict, frozen ones too."""
        if self.size > MAX_VALUES:
            raise InputError(
                f"task: the model has {self.size:,} changing values and the limit is {MAX_VALUES:,}; "
                "freeze part of it"
            )

        digest = hashlib.sha256(repr((list(self.slots.values()), dtype)).encode())
        changing_ids = {id(value) for value in changing.values()}
        for name, value in state.items():
            if id(value) not in changing_ids:
                digest.update(safetensors.torch.save({name: value.detach().cpu().contiguous()}))
        self.fingerprint = digest.hexdigest()
        self.initial = self.read(self._model)
        self.initial.flags.writeable = False

    def build(self) -> nn.Module:
        """A copy of the initial model. Copies share their frozen parameters."""
        shared = {id(value): value for value in self._model.parameters() if not value.requires_grad}
        return copy.deepcopy(self._model, shared)

    def start_training(self, module: nn.Module) -> None:
        """Put `module` in training mode, except its wholly frozen parts."""
        module.train()
        for name in self._frozen:
            module.get_submodule(name).eval()

    def parameters(self, module: nn.Module) -> list[Tensor]:
        """The trained parameters of `module`, in the vector's order."""
        return [module.get_parameter(slot.name) for slot in self.trained]

    def flatten(self, tensors: Iterable[Tensor]) -> Vector:
        """Tensors end to end. Gradients in the order of `parameters` give (parameter_count,)."""
        return torch.cat([value.detach().reshape(-1).to(self.dtype) for value in tensors]).cpu().numpy()

    def read(self, module: nn.Module) -> Vector:
        """(size,) The changing values of `module`."""
        values = self.parameters(module)
        for name in list(self.slots)[len(values) :]:
            value = module.get_buffer(name)
            values.append(value if value.is_floating_point() else value.long() - self._buffers[name].long())
        return self.flatten(values)

    @torch.no_grad()
    def load(self, module: nn.Module, weights: Vector) -> None:
        """Give `module` these weights, and forget whatever else training did to its buffers."""
        if weights.shape != (self.size,):
            raise ValueError(f"the model has {self.size} changing values, not {weights.shape}")
        flat = torch.from_numpy(np.array(weights)).to(self.device)
        for slot, parameter in zip(self.trained, self.parameters(module), strict=True):
            parameter.copy_(slot.of(flat))
        for name, initial in self._buffers.items():
            buffer = module.get_buffer(name)
            if name not in self.slots:
                buffer.resize_as_(initial).copy_(initial)
            elif initial.is_floating_point():
                buffer.copy_(self.slots[name].of(flat))
            else:
                buffer.copy_(initial.long() + self.slots[name].of(flat).round().long())


def _is_frozen(module: nn.Module) -> bool:
    trains = [parameter.requires_grad for parameter in module.parameters()]
    return bool(trains) and not any(trains)


def _check(model: object) -> None:
    if not isinstance(model, nn.Module):
        raise InputError(f"task: the model must be a torch.nn.Module, not {type(model).__name__}")
    for name, value in model.state_dict(keep_vars=True).items():
        if nn.parameter.is_lazy(value):
            raise InputError(f"task: the model's {name} is lazy; call the model once before returning it")
        if not isinstance(value, Tensor) or value.is_complex():
            raise InputError(f"task: the model's {name} is not a tensor of real numbers")
    if not any(parameter.requires_grad for parameter in model.parameters()):
        raise InputError("task: the model has no parameter to train; at least one must require a gradient")
