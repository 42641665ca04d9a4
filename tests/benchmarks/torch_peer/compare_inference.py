"""Compare the runner's inference_offline logits with the same model in PyTorch.

    nightjar-runner run inference_offline --scale full --out r.json --save-logits DIR
    python3 compare_inference.py DIR [DIR ...]

The weights and prompts come from PyTorch's own generator and initialisers, so the
runner's random streams are tested too. Several folders are also compared with each
other. Exits with 1 unless everything agrees and a wrong model, the control, does not.
"""

import argparse
import itertools
import math
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

VOCABULARY, WIDTH, HEADS, FFN_WIDTH, BLOCKS = 32000, 512, 8, 2048, 4
BATCH, PROMPT_LENGTH, DECODE_PASSES, STEPS_WITH_WARM_UP = 4, 128, 31, 5

# Derived in runner/checks/logits_agreement.h.
UNIT_ROUNDOFF = 2.0**-8
ROW_BOUND = UNIT_ROUNDOFF * math.sqrt(2 * (4 * BLOCKS + 2) / 3)


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.attention_norm = nn.LayerNorm(WIDTH)
        self.qkv = nn.Linear(WIDTH, 3 * WIDTH, bias=False)
        self.attention_out = nn.Linear(WIDTH, WIDTH, bias=False)
        self.ffn_norm = nn.LayerNorm(WIDTH)
        self.gate = nn.Linear(WIDTH, FFN_WIDTH, bias=False)
        self.up = nn.Linear(WIDTH, FFN_WIDTH, bias=False)
        self.down = nn.Linear(FFN_WIDTH, WIDTH, bias=False)

    def forward(self, x: Tensor, score_scale: float) -> Tensor:
        qkv = self.qkv(self.attention_norm(x)).unflatten(-1, (3, HEADS, -1))
        q, k, v = qkv.permute(2, 0, 3, 1, 4)
        scores = q @ k.mT * score_scale
        future = torch.ones_like(scores, dtype=torch.bool).triu(1)
        weights = scores.masked_fill(future, -math.inf).float().softmax(-1).to(x.dtype)
        x = x + self.attention_out((weights @ v).transpose(1, 2).flatten(2))
        u = self.ffn_norm(x)
        return x + self.down(nn.functional.silu(self.gate(u)) * self.up(u))


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embedding = nn.Embedding(VOCABULARY, WIDTH)
        self.blocks = nn.ModuleList(Block() for _ in range(BLOCKS))
        self.final_norm = nn.LayerNorm(WIDTH)

    def forward(self, tokens: Tensor, score_scale: float) -> Tensor:
        x = self.embedding(tokens)
        for block in self.blocks:
            x = block(x, score_scale)
        return self.final_norm(x) @ self.embedding.weight.T


@dataclass(frozen=True)
class Step:
    """The last step's prefill and final decode pass, as [sequence, position, ...]."""

    name: str
    prefill_tokens: Tensor
    prefill_logits: Tensor
    decode_tokens: Tensor
    decode_logits: Tensor


def load_step(folder: Path) -> Step:
    def load(name: str) -> Tensor:
        return torch.from_numpy(np.load(folder / f"{name}.npy")).transpose(0, 1)

    return Step(
        str(folder),
        load("prefill_tokens").long(),
        load("prefill_logits"),
        load("decode_tokens").long(),
        load("decode_logits"),
    )


@torch.no_grad()
def compute_step(name: str, seed: int, score_scale: float) -> Step:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.manual_seed(seed)
    model = Model().to(device, torch.bfloat16)
    stream = torch.Generator().manual_seed(seed)
    for _ in range(STEPS_WITH_WARM_UP):
        prompt = torch.randint(VOCABULARY, (BATCH, PROMPT_LENGTH), generator=stream)
    prefill = logits = model(prompt.to(device), score_scale)
    for _ in range(DECODE_PASSES):
        tokens = logits[:, -1:].argmax(-1)
        logits = model(tokens, score_scale)
    return Step(name, prompt, prefill.cpu(), tokens.cpu(), logits.cpu())


def logits_agree(label: str, got: Tensor, want: Tensor) -> bool:
    got, want = got.double(), want.double()
    difference = (got - want).abs()
    row_rms = want.square().mean(-1, keepdim=True).sqrt()
    worst_row = float((difference.square().mean(-1, True).sqrt() / row_rms).max())
    close = difference <= 6 * ROW_BOUND * row_rms + 2 * UNIT_ROUNDOFF * want.abs()
    outliers = int((~close).sum())
    print(
        f"  {label}: {outliers} of {want.numel()} out of bounds, "
        f"largest difference {float(difference.max()):.3g}, "
        f"worst row {worst_row:.2%} ({ROW_BOUND:.2%} allowed)"
    )
    return outliers == 0 and worst_row <= ROW_BOUND


def steps_agree(got: Step, want: Step) -> bool:
    print(f"{got.name} against {want.name}")
    same_prompt = torch.equal(got.prefill_tokens, want.prefill_tokens)
    if not same_prompt or not torch.equal(got.decode_tokens, want.decode_tokens):
        print("  the tokens differ: was the run at full scale, with this seed?")
        return False
    prefill = logits_agree("prefill", got.prefill_logits, want.prefill_logits)
    decode = logits_agree("decode", got.decode_logits, want.decode_logits)
    return prefill and decode


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--seed", type=int, default=1234)
    arguments = parser.parse_args()
    torch.backends.cuda.matmul.allow_bf16_reduced_precision_reduction = False

    scale = (WIDTH // HEADS) ** -0.5
    peer = compute_step(f"PyTorch {torch.__version__}", arguments.seed, scale)
    print(f"{peer.name} decodes {peer.decode_logits.argmax(-1).flatten().tolist()}")
    steps = [*map(load_step, arguments.folders), peer]
    agreed = [steps_agree(*pair) for pair in itertools.combinations(steps, 2)]
    control = compute_step("Control (scores halved)", arguments.seed, scale / 2)
    control_caught = not steps_agree(control, peer)
    passed = all(agreed) and control_caught
    print("PASS" if passed else "FAIL")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
