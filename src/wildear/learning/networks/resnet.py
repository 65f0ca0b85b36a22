"""The ResNets of BEANS's baselines, which take a mel spectrogram for a grey image."""

from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

from wildear.dsp.mel import beans_mel
from wildear.dsp.types import Floats
from wildear.errors import WildearError
from wildear.learning.networks.registry import load_strictly

DEPTHS = {18: [2, 2, 2, 2], 50: [3, 4, 6, 3], 152: [3, 8, 36, 3]}


def resnet_input(samples: Floats, rate: int) -> Floats:
    """`(frames, 128)` mel power over its own maximum. BEANS takes the batch's, so that neighbours change a result."""
    power = beans_mel(samples, rate)
    return np.asarray(power / max(power.max(), np.finfo(np.float32).tiny), np.float32)


class ResNet(nn.Module):
    def __init__(self, layers: int) -> None:
        from transformers import ResNetConfig, ResNetModel

        super().__init__()
        kind, factor = ("basic", 1) if layers == 18 else ("bottleneck", 4)
        widths = [factor * width for width in (64, 128, 256, 512)]
        self.layers, self.width = layers, widths[-1]
        self.resnet = ResNetModel(ResNetConfig(depths=DEPTHS[layers], hidden_sizes=widths, layer_type=kind))

    def forward(self, inputs: Tensor) -> Tensor:
        images = inputs.transpose(1, 2)[:, None].expand(-1, 3, -1, -1).contiguous(memory_format=torch.channels_last)
        pooled: Tensor = self.resnet(images).pooler_output
        return pooled.flatten(1)

    def load_imagenet(self) -> None:
        from huggingface_hub import hf_hub_download

        repository = f"microsoft/resnet-{self.layers}"
        try:
            path = Path(hf_hub_download(repository, "model.safetensors"))
        except Exception as error:  # each release of the client lets another HTTP library's errors through
            raise WildearError(
                f"Hugging Face cannot be reached or does not give {repository}: check the network, "
                f"or choose resnet{self.layers}, which starts from random weights."
            ) from error
        tensors = safetensors.torch.load_file(path)
        load_strictly(self, {key: tensors[key] for key in tensors if not key.startswith("classifier.")}, source=path)
