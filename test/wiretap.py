"""Listens in on, and meddles with, a simulation that the test itself runs."""

import base64
from unittest.mock import patch

import numpy as np

from aerial_fl.simulation import simulate
from aerial_fl.simulation.host import QueueHost


def tapped(scenario, out, meddle=lambda send: [send], **options):
    """The run, and all that its roles sent. Each send is replaced by those that `meddle` returns for it."""
    deliver, sent = QueueHost.deliver, []

    def through(host, send):
        sent.append(send)
        for each in meddle(send):
            deliver(host, each)

    with patch.object(QueueHost, "deliver", through):
        return simulate(scenario, out, **options), sent


def shows(traffic, vector):
    """Whether the bytes hold any of 50 stretches of four values from the vector, or a tensor's header."""
    stretches = (vector[start : start + 4] for start in np.linspace(0, len(vector) - 4, 50, dtype=int))
    return b"data_offsets" in traffic or any(part.all() and part.tobytes() in traffic for part in stretches)


def flipped(frame, position):
    changed = bytearray(frame)
    changed[position] ^= 1
    return bytes(changed)


def spellings(key):
    """The forms in which a key might slip out."""
    texts = (key.hex(), key.hex().upper(), repr(key)[2:-1], str(list(key))[1:-1])
    return [key, base64.b64encode(key), *(text.encode() for text in texts)]


def files_of(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())
