"""The small U-Net that predicts masks on the grid of `wildear.denoising`."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from wildear.denoising.front_end import FEATURES, MASKS
from wildear.denoising.grid import CELL_VALUES, OCTAVE_ROWS


class Residual(nn.Module):
    def __init__(self, width: int, dilations: tuple[int, int] = (1, 1)) -> None:
        super().__init__()
        self.first, self.second = (nn.Conv2d(width, width, 3, padding=(d, 1), dilation=(d, 1)) for d in dilations)

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(x + self.second(F.relu(self.first(x))))


class MaskNet(nn.Module):
    """`(batch, cells, rows, FEATURES)` to `(batch, cells, rows, MASKS)` logits of gains.

    It has only convolutions and no normalisation, so its reach is bounded and it quantises well.
    """

    def __init__(self, widths: Sequence[int] = (48, 80, 112, 144)) -> None:
        super().__init__()
        self.widths = tuple(widths)
        fine, second, third, coarse = widths
        self.stem = nn.Conv2d(FEATURES, fine, 3, padding=1)
        self.down = nn.ModuleList(nn.Conv2d(narrow, wide, 2, stride=2) for narrow, wide in pairwise(widths))
        self.encode = nn.ModuleList(
            [Residual(second), Residual(third), nn.Sequential(Residual(coarse, (1, 2)), Residual(coarse, (3, 1)))]
        )
        self.pitch = nn.Parameter(torch.zeros(third, 1, sum(OCTAVE_ROWS) // 4))  # tells convolutions how high they are
        self.up = nn.ModuleList(nn.Conv2d(wide, narrow, 1) for narrow, wide in pairwise(widths))
        self.decode = nn.ModuleList(nn.Conv2d(width, width, 3, padding=1) for width in widths[:-1])
        self.refine = nn.Conv2d(fine + FEATURES, fine + 16, 1)
        self.head = nn.Conv2d(fine + 16, MASKS + 1, 1)
        self.initialise()

    @torch.no_grad()
    def initialise(self) -> None:
        for name, module in self.named_modules():
            if isinstance(module, nn.Conv2d) and module.bias is not None:
                nn.init.kaiming_normal_(module.weight)
                module.weight *= 0.2 if name.endswith(("second", "head")) else 0.7
                module.bias.zero_()

    def forward(self, features: Tensor) -> Tensor:
        features = features.permute(0, 3, 1, 2)
        x = F.relu(self.stem(features))
        skips = []
        for level, (down, encode) in enumerate(zip(self.down, self.encode, strict=True)):
            skips.append(x)
            x = down(x)
            if level == 1:
                x = x + self.pitch[..., : x.shape[-1]].to(x.dtype)
            x = encode(F.relu(x))
        for level in reversed(range(len(skips))):
            x = F.relu(self.decode[level](skips[level] + F.interpolate(self.up[level](x), scale_factor=2.0)))
        x = F.relu(self.refine(torch.cat([x, features.to(x.dtype)], dim=1)))
        logits: Tensor = self.head(x)
        return logits.float().permute(0, 2, 3, 1)


def to_masks(logits: Tensor) -> Tensor:
    """A gain for each value of both splits, times that split's share of the cell. The last logit sets the shares."""
    gains = logits.sigmoid()
    short = gains[..., MASKS:].expand(-1, -1, -1, CELL_VALUES)
    return gains[..., :MASKS] * torch.cat([1 - short, short], dim=-1)
