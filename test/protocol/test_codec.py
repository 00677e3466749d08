import contextlib
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aerial_fl.protocol.codec import Dropped, decode, encode
from aerial_fl.protocol.messages import Hello, Ledger, Message, Offer, Poll, Schedule, Upload, Welcome
from aerial_fl.protocol.vectors import pack_vector, unpack_vector

LEDGER = Ledger(1.5, 100.0, (1.0, 2.0, 3.0), None, 0.25)
VALUES = np.arange(5, dtype=np.float32)
EXAMPLES = [
    Hello("é" * 5),
    Welcome(),
    Poll(1, 1, 0.1, 5, (0.0, 0.0, 0.0), ((1.0, 2.0, 0.0),), 2e6, None, LEDGER),
    Offer(1, 1, LEDGER, None, "no_position", "stale"),
    Upload(3, "update", 7, payload=pack_vector(VALUES)),
]
DAMAGE = st.lists(
    st.tuples(st.integers(0, 10_000), st.binary(max_size=3), st.integers(0, 3)), min_size=1, max_size=3
)


def damaged(data, edits):
    for place, inserted, removed in edits:
        place %= len(data) + 1
        data = data[:place] + inserted + data[place + removed :]
    return data


@pytest.mark.parametrize("message", EXAMPLES)
def test_a_message_survives_the_wire(message):
    assert decode(encode(message)) == message


@settings(derandomize=True, deadline=None)
@given(st.floats(0, 1e30))
def test_numbers_travel_exactly(value):
    assert decode(encode(Schedule(1, value))).duration_s == value


@pytest.mark.parametrize("value", [math.nan, math.inf, -1.0])
def test_an_impossible_number_is_dropped(value):
    with pytest.raises(Dropped, match="malformed"):
        decode(encode(Schedule(1, value)))


def test_truncated_padded_oversized_and_foreign_messages_are_dropped():
    data = encode(EXAMPLES[2])
    for bad in (*(data[:length] for length in range(len(data))), data + b"x", encode(Hello("x" * 300_000))):
        with pytest.raises(Dropped, match="malformed"):
            decode(bad)
    with pytest.raises(Dropped, match="other_version"):
        decode(b"\x02" + data[1:])


@settings(derandomize=True, deadline=None, max_examples=600)
@given(st.sampled_from(EXAMPLES), DAMAGE)
def test_damaged_bytes_give_a_valid_message_or_are_dropped(message, edits):
    with contextlib.suppress(Dropped):
        found = decode(damaged(encode(message), edits))
        assert isinstance(found, Message)
        assert decode(encode(found)) == found


@settings(derandomize=True, deadline=None, max_examples=600)
@given(DAMAGE)
def test_a_damaged_payload_gives_a_valid_vector_or_is_dropped(edits):
    with contextlib.suppress(Dropped):
        values = unpack_vector(damaged(pack_vector(VALUES), edits), 5, np.float32)
        assert values.shape == (5,)
        assert np.isfinite(values).all()


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (VALUES[:4], "wrong_shape"),
        (VALUES.reshape(1, 5), "wrong_shape"),
        (VALUES.astype(np.float64), "wrong_shape"),
        (np.full(5, np.nan, np.float32), "not_finite"),
        (np.full(5, np.inf, np.float32), "not_finite"),
    ],
)
def test_an_unfit_vector_is_dropped_with_its_cause(values, cause):
    with pytest.raises(Dropped, match=cause):
        unpack_vector(pack_vector(values), 5, np.float32)
