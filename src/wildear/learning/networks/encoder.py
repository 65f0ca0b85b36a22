"""What pretraining, fine-tuning and export need of an encoder's network."""

from abc import ABC, abstractmethod

from torch import Tensor, nn


class EncoderNetwork(nn.Module, ABC):
    """Its input is a batch of what `encoding.front_ends` makes for its architecture. It gives 50 frames a second."""

    width: int
    depth: int

    @property
    @abstractmethod
    def front_end(self) -> nn.Module:
        """The convolutions, which fine-tuning leaves as they are."""

    @abstractmethod
    def extract(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """The `(batch, frames, width)` features that masking replaces, and the mean square that HuBERT penalises."""

    @abstractmethod
    def contextualise(self, features: Tensor, depth: int | None = None) -> list[Tensor]:
        """Layer 0, from before the first block, and the output of each block up to `depth`."""

    def forward(self, inputs: Tensor) -> list[Tensor]:
        return self.contextualise(self.extract(inputs)[0])
