"""Rounding weights to eight bits so that the products, more than the weights themselves, stay as they were."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

LARGEST = 127
# Without VNNI, x86 adds the products of neighbours 2n and 2n + 1 in 16 bits, where 255 x 128 just fits.
LARGEST_PAIR = 128
DAMPING = 0.1  # made-up sound does not show every direction that real sound takes
ROWS_A_STEP = 64
TINY = 1e-20


def round_weights(weight: Tensor, inputs: Tensor) -> tuple[Tensor, Tensor]:
    """Integers like `weight`, which is `(inputs, outputs)`, and each output's scale. `inputs` are rows of examples.

    Each row of weights is rounded after taking up the errors of those before it, as far as their inputs go together
    (the method of GPTQ and LDLQ).
    """
    pairs = F.pad(weight, (0, 0, 0, len(weight) % 2)).unflatten(0, (-1, 2)).sum(dim=1)
    scales = torch.maximum(weight.abs().amax(dim=0), pairs.abs().amax(dim=0)).clamp(min=TINY) / LARGEST
    moments = inputs.T @ inputs
    moments.diagonal().add_(DAMPING * moments.diagonal().mean() + TINY)
    factor = torch.linalg.cholesky(moments)
    shares = (factor / factor.diagonal()).T.contiguous().numpy()
    exact = (weight / scales).contiguous().numpy()
    rounded, errors = np.zeros_like(exact), np.zeros_like(exact)
    for end in range(len(exact), 0, -ROWS_A_STEP):
        start = max(end - ROWS_A_STEP, 0)
        aims = exact[start:end] + shares[start:end, end:] @ errors[end:]
        for row in range(end - 1, start - 1, -1):
            value = np.rint(aims[row - start] + shares[row, row + 1 : end] @ errors[row + 1 : end])
            if row % 2 == 0 and row + 1 < len(exact):
                value = np.minimum(np.maximum(value, -LARGEST_PAIR - rounded[row + 1]), LARGEST_PAIR - rounded[row + 1])
            rounded[row] = np.minimum(np.maximum(value, -LARGEST), LARGEST)
            errors[row] = exact[row] - rounded[row]
    return torch.from_numpy(rounded).to(torch.int8), scales
