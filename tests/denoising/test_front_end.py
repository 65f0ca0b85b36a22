import numpy as np
import pytest
import torch
from sounds import chirps, in_noise

from wildear.denoising.front_end import FEATURES, MASKS, SPLITS, apply_masks, features, without_offset
from wildear.denoising.grid import CELL_LENGTHS, CELLS_A_STEP, Grid
from wildear.denoising.mask import NETWORK_REACH
from wildear.learning.networks.mask_net import MaskNet


@pytest.mark.parametrize("cell", CELL_LENGTHS)
def test_open_masks_change_nothing(cell):
    grid, samples = Grid(cell), in_noise(chirps(16000, 1))
    padded = grid.pad(samples)
    masks = np.full((len(padded) // cell - 1, grid.rows, MASKS), 1 / len(SPLITS), np.float32)
    np.testing.assert_allclose(apply_masks(padded, masks, grid)[cell:][: len(samples)], samples, atol=1e-5)


def test_a_mask_acts_where_its_features_lie():
    grid, time = Grid.at(48000), np.arange(48000) / 48000
    samples = (np.sin(2 * np.pi * 10250 * time) * (time > 0.5)).astype(np.float32)
    padded = without_offset(samples, grid)
    over_level = features(padded, len(samples), grid)[..., 8:16].max(axis=-1)
    row = over_level[24].argmax()
    assert row == 48 + (10250 - 8000) // 500
    masks = np.zeros((*over_level.shape, MASKS), np.float32)
    masks[:, row, :8] = 1
    np.testing.assert_allclose(
        apply_masks(padded, masks, grid)[grid.cell :][30000:45000], samples[30000:45000], atol=0.02
    )


def test_features_ignore_gain_and_offset():
    grid, samples = Grid.at(16000), in_noise(chirps(16000))
    plain, changed = (features(without_offset(each, grid), len(each), grid) for each in (samples, samples / 100 + 0.01))
    np.testing.assert_allclose(changed, plain, atol=0.02)


def test_the_network_reaches_no_further_than_blocks_allow():
    torch.manual_seed(0)
    inputs = torch.randn(1, 40 * CELLS_A_STEP, 8, FEATURES, requires_grad=True)
    MaskNet([8, 8, 8, 8])(inputs)[0, 20 * CELLS_A_STEP : 21 * CELLS_A_STEP + 1].sum().backward()
    steps = inputs.grad[0].abs().sum(dim=(1, 2)).nonzero() // CELLS_A_STEP
    assert 20 - NETWORK_REACH <= steps.min() < 15 and 25 < steps.max() <= 20 + NETWORK_REACH
