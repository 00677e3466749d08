"""The fog's snapshot as one safetensors file."""

from dataclasses import dataclass

import numpy as np
import safetensors
import safetensors.numpy
from pydantic import TypeAdapter

from aerial_fl.roles.fog.state import Progress, Snapshot


@dataclass
class _Header:
    progress: Progress
    rounds_bytes: int


_HEADER = TypeAdapter(_Header)
_POLICIES = ("rule", "admission")


def pack_checkpoint(snapshot: Snapshot, rounds_bytes: int) -> bytes:
    """`rounds_bytes` is how much of `rounds.jsonl` belongs to the snapshot."""
    header = _HEADER.dump_json(_Header(snapshot.progress, rounds_bytes))
    tensors = {"header": np.frombuffer(header, np.uint8), "model": snapshot.model}
    if snapshot.saved is not snapshot.model:
        tensors["saved"] = snapshot.saved
    for policy in _POLICIES:
        tensors |= {f"{policy}.{name}": values for name, values in getattr(snapshot, policy).items()}
    return safetensors.numpy.save({name: np.asarray(values, order="C") for name, values in tensors.items()})


def unpack_checkpoint(content: bytes) -> tuple[Snapshot, int]:
    """Raises ValueError when the content is damaged."""
    try:
        tensors = safetensors.numpy.load(content)
        header, model = _HEADER.validate_json(tensors["header"].tobytes()), tensors["model"]
    except (safetensors.SafetensorError, KeyError) as error:
        raise ValueError(error) from None
    rule, admission = (
        {name.partition(".")[2]: values for name, values in tensors.items() if name.startswith(f"{policy}.")}
        for policy in _POLICIES
    )
    return Snapshot(header.progress, model, tensors.get("saved", model), rule, admission), header.rounds_bytes
