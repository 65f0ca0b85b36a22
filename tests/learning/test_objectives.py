import torch
from sounds import chirps, in_noise

from wildear.learning.denoiser.objectives import faint_error, relative_error

CALL = torch.from_numpy(chirps(8000))[None]
NOISE = torch.from_numpy(in_noise(chirps(8000)))[None] - CALL
SILENCE = torch.zeros_like(CALL)


def test_a_lost_faint_edge_costs_more_than_a_loss_of_level_with_the_same_energy():
    edgeless = torch.where(torch.max_pool1d(CALL.abs(), 33, 1, 16) > 0.03, CALL, 0)
    quieter = CALL * (1 - (CALL - edgeless).norm() / CALL.norm())
    assert torch.isclose(relative_error(edgeless, CALL, CALL, 1), relative_error(quieter, CALL, CALL, 1), rtol=1e-3)
    least = faint_error(CALL, CALL, 0)
    assert faint_error(edgeless, CALL, 0) - least > 2 * (faint_error(quieter, CALL, 0) - least) > 0


def test_noise_left_around_a_call_counts_as_much_as_asked():
    costs = [faint_error(CALL + 0.3 * NOISE, CALL, excess) for excess in (0, 0.2, 1)]
    assert costs[0] < costs[1] < costs[2]


def test_an_example_without_a_call_is_judged_by_its_own_weight_alone():
    left = (0.1 * NOISE).requires_grad_()
    faint_error(left, SILENCE, 1).backward()
    assert torch.equal(left.grad, SILENCE)
    assert relative_error(left, SILENCE, NOISE, 0.6) == 2 * relative_error(left, SILENCE, NOISE, 0.3) > 0
