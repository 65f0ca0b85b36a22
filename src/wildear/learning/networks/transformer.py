"""The transformer block of every encoder, with the names that AVES's checkpoints give its parts."""

import torch.nn.functional as F
from torch import Tensor, nn


class Attention(nn.Module):
    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.heads, self.dropout = heads, dropout
        self.q_proj, self.k_proj, self.v_proj, self.out_proj = (nn.Linear(width, width) for _ in range(4))

    def forward(self, frames: Tensor) -> Tensor:
        size = self.q_proj.out_features // self.heads
        query, key, value = (
            projection(frames).reshape(frames.shape[0], -1, self.heads, size).transpose(1, 2)
            for projection in (self.q_proj, self.k_proj, self.v_proj)
        )
        mixed = F.scaled_dot_product_attention(query, key, value, dropout_p=self.dropout if self.training else 0.0)
        result: Tensor = self.out_proj(mixed.transpose(1, 2).flatten(2))
        return result


class FeedForward(nn.Module):
    def __init__(self, width: int, inner: int) -> None:
        super().__init__()
        self.intermediate_dense, self.output_dense = nn.Linear(width, inner), nn.Linear(inner, width)

    def forward(self, frames: Tensor) -> Tensor:
        result: Tensor = self.output_dense(F.gelu(self.intermediate_dense(frames)))
        return result


class Block(nn.Module):
    def __init__(self, width: int, heads: int, inner: int, *, norm_first: bool, dropout: float = 0.0) -> None:
        super().__init__()
        self.norm_first = norm_first
        self.attention, self.layer_norm = Attention(width, heads, dropout), nn.LayerNorm(width)
        self.feed_forward, self.final_layer_norm = FeedForward(width, inner), nn.LayerNorm(width)
        self.dropout = nn.Dropout(dropout)

    def forward(self, frames: Tensor) -> Tensor:
        for step, norm in ((self.attention, self.layer_norm), (self.feed_forward, self.final_layer_norm)):
            if self.norm_first:
                frames = frames + self.dropout(step(norm(frames)))
            else:
                frames = norm(frames + self.dropout(step(frames)))
        return frames
