"""The nightly's models in eager PyTorch. Parameters are made, and listed, in the runner's order."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn

UNIT_ROUNDOFF = 2.0**-8
LEARNING_RATES = (1e-4, 1e-4, 1e-4 * 2 / 3, 1e-4 / 3)


@dataclass(frozen=True)
class Shape:
    vocabulary: int
    width: int
    heads: int
    ffn_width: int
    blocks: int
    sequences: int
    length: int


INFERENCE = Shape(32000, 512, 8, 2048, 4, sequences=4, length=128)
DDP = Shape(1024, 256, 0, 0, 2, sequences=2, length=64)
FSDP = Shape(1024, 256, 4, 1024, 2, sequences=2, length=128)
LLM = Shape(32000, 2048, 16, 5632, 24, sequences=1, length=512)


class Block(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.heads = shape.heads
        self.attention_norm = nn.LayerNorm(shape.width)
        self.qkv = nn.Linear(shape.width, 3 * shape.width, bias=False)
        self.attention_out = nn.Linear(shape.width, shape.width, bias=False)
        self.ffn_norm = nn.LayerNorm(shape.width)
        self.gate = nn.Linear(shape.width, shape.ffn_width, bias=False)
        self.up = nn.Linear(shape.width, shape.ffn_width, bias=False)
        self.down = nn.Linear(shape.ffn_width, shape.width, bias=False)

    def forward(self, x: Tensor, score_scale: float) -> Tensor:
        qkv = self.qkv(self.attention_norm(x)).unflatten(-1, (3, self.heads, -1))
        q, k, v = qkv.permute(2, 0, 3, 1, 4)
        scores = q @ k.mT * score_scale
        future = torch.ones(scores.shape[-2:], dtype=torch.bool, device=x.device).triu(1)
        weights = scores.masked_fill(future, -math.inf).float().softmax(-1).to(x.dtype)
        x = x + self.attention_out((weights @ v).transpose(1, 2).flatten(2))
        u = self.ffn_norm(x)
        return x + self.down(nn.functional.silu(self.gate(u)) * self.up(u))


class Transformer(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.score_scale: float = (shape.width // shape.heads) ** -0.5
        self.embedding = nn.Embedding(shape.vocabulary, shape.width)
        self.final_norm = nn.LayerNorm(shape.width)
        self.blocks = nn.ModuleList(Block(shape) for _ in range(shape.blocks))

    def forward(self, tokens: Tensor) -> Tensor:
        x = self.embedding(tokens)
        for block in self.blocks:
            x = block(x, self.score_scale)
        return self.final_norm(x) @ self.embedding.weight.T


def make_mlp(shape: Shape) -> nn.Module:
    layers: list[nn.Module] = [nn.Embedding(shape.vocabulary, shape.width)]
    for _ in range(shape.blocks):
        layers += [nn.Linear(shape.width, shape.width), nn.GELU()]
    return nn.Sequential(*layers, nn.Linear(shape.width, shape.vocabulary))


def make_optimizer(model: nn.Module) -> torch.optim.AdamW:
    return torch.optim.AdamW(model.parameters(), LEARNING_RATES[0], betas=(0.9, 0.98), eps=1e-8, weight_decay=0.01)


def draw_batches(shape: Shape, seed: int, rank: int, device: str) -> list[tuple[Tensor, Tensor]]:
    """The inputs and targets of each training step."""
    stream = torch.Generator().manual_seed(seed + 7919 * (rank + 1))

    def draw() -> Tensor:
        return torch.randint(shape.vocabulary, (shape.sequences, shape.length), generator=stream).to(device)

    return [(draw(), draw()) for _ in LEARNING_RATES]


def loss_of(logits: Tensor, targets: Tensor) -> Tensor:
    return nn.functional.cross_entropy(logits.float().flatten(0, 1), targets.flatten())
