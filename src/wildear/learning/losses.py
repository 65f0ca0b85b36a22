"""Losses on `(batch, frames)` waveforms."""

import torch
from torch import Tensor
from torch.nn import functional as F

STFT_RESOLUTIONS = ((512, 50, 240), (1024, 120, 600), (2048, 240, 1200))  # FFT size, hop and window, in samples
POWER_FLOOR = 1e-7
WORST_CONVERGENCE = 5  # an untrained network gives 1 to 2


def waveform_l1(estimate: Tensor, target: Tensor) -> Tensor:
    return F.l1_loss(estimate, target)


def multi_resolution_stft(estimate: Tensor, target: Tensor) -> Tensor:
    """Half spectral convergence and half log-magnitude L1, averaged over the resolutions.

    CleanUNet is trained on this plus `waveform_l1`. Convergence is the error relative to the whole batch's targets.
    Where those are all but silent it is scaled down to `WORST_CONVERGENCE`, and its gradient with it.
    """
    losses = []
    for resolution in STFT_RESOLUTIONS:
        estimated, wanted = _magnitude(estimate, *resolution), _magnitude(target, *resolution)
        error = torch.linalg.vector_norm(wanted - estimated)
        convergence = error / torch.linalg.vector_norm(wanted).clamp(min=error.detach() / WORST_CONVERGENCE)
        losses.append((convergence + F.l1_loss(estimated.log(), wanted.log())) / 2)
    return torch.stack(losses).mean()


def _magnitude(samples: Tensor, size: int, hop: int, window: int) -> Tensor:
    taper = torch.hann_window(window, device=samples.device)
    spectrum = torch.stft(samples.float(), size, hop, window, taper, pad_mode="constant", return_complex=True)
    return (spectrum.real.square() + spectrum.imag.square()).clamp(min=POWER_FLOOR).sqrt()
