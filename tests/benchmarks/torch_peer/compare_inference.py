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
from peer_models import INFERENCE, UNIT_ROUNDOFF, Transformer
from torch import Tensor

DECODE_PASSES, STEPS_WITH_WARM_UP = 31, 5

# Derived in runner/workloads/inference_checks.h.
ROW_BOUND = UNIT_ROUNDOFF * math.sqrt(2 * (4 * INFERENCE.blocks + 2) / 3)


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
def compute_step(name: str, seed: int, score_factor: float) -> Step:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.manual_seed(seed)
    model = Transformer(INFERENCE).to(device, torch.bfloat16)
    model.score_scale *= score_factor
    stream = torch.Generator().manual_seed(seed)
    for _ in range(STEPS_WITH_WARM_UP):
        prompt = torch.randint(INFERENCE.vocabulary, (INFERENCE.sequences, INFERENCE.length), generator=stream)
    prefill = logits = model(prompt.to(device))
    for _ in range(DECODE_PASSES):
        tokens = logits[:, -1:].argmax(-1)
        logits = model(tokens)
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

    peer = compute_step(f"PyTorch {torch.__version__}", arguments.seed, 1)
    print(f"{peer.name} decodes {peer.decode_logits.argmax(-1).flatten().tolist()}")
    steps = [*map(load_step, arguments.folders), peer]
    agreed = [steps_agree(*pair) for pair in itertools.combinations(steps, 2)]
    control = compute_step("Control (scores halved)", arguments.seed, 0.5)
    control_caught = not steps_agree(control, peer)
    passed = all(agreed) and control_caught
    print("PASS" if passed else "FAIL")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
