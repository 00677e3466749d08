"""The hashed dropout masks behave as independent draws."""

import numpy as np
import pytest
import torch

from aerial_fl.learning.engines.dropout import dropout_mask

KEYS = torch.tensor([0, 1, 2, -(2**31), 123_456_789], dtype=torch.int32)


@pytest.mark.parametrize("p", [0.0, 0.1, 0.5, 0.9, 1.0])
def test_masks_drop_their_share_and_keep_the_mean(p):
    masks = dropout_mask(KEYS, 0, (200, 500), p, torch.float64)
    np.testing.assert_allclose((masks == 0).double().mean((1, 2)), p, atol=0.006)
    np.testing.assert_allclose(masks[masks != 0], 1 / (1 - p) if p < 1 else 0)


def test_masks_are_unrelated_between_keys_calls_and_neighbours():
    first, second = (dropout_mask(KEYS[2:], call, (100_001,), 0.5, torch.float64) for call in (0, 1))
    rows = torch.cat([first[:, :-1], first[:, 1:], second[:, :-1]])
    assert (rows.corrcoef() - torch.eye(len(rows))).abs().max() < 0.015


def test_padding_a_batch_leaves_its_mask_alone():
    short, padded = (dropout_mask(KEYS, 3, (batch, 7), 0.5, torch.float32) for batch in (3, 8))
    assert torch.equal(short, padded[:, :3])
