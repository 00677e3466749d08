"""Random streams that depend on what they are for, never on the order in which they are asked for."""

import hashlib

import numpy as np


def stream_seed(seed: int, purpose: str, *keys: int | str) -> int:
    """A 63-bit seed for one purpose, such as `(seed, "batches", round, drone_id)`."""
    digest = hashlib.blake2b(repr((seed, purpose, *map(str, keys))).encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little") >> 1


def stream(seed: int, purpose: str, *keys: int | str) -> np.random.Generator:
    """The generator of `stream_seed`."""
    return np.random.default_rng(stream_seed(seed, purpose, *keys))
