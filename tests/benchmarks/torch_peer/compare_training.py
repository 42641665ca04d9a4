"""Compare the runner's first gradients and final weights with PyTorch's autograd and AdamW.

    nightjar-runner run training_ddp training_fsdp --scale full --out r.json --save-tensors DIR
    python3 compare_training.py DIR [DIR ...]

PyTorch takes the ranks one after another and averages their gradients. Exits with 1 unless everything agrees and a
control, in which the ranks do not communicate, does not.
"""

import argparse
import math
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import peer_models
import torch
from peer_models import LEARNING_RATES, UNIT_ROUNDOFF
from torch import Tensor

# Derived in runner/workloads/gradient_agreement.h. Both models have two blocks.
GRADIENT_BOUND = UNIT_ROUNDOFF * math.sqrt(2 * (12 * 2 + 4))
# An update is about one unit in a weight's last place, so a gradient that is off by a share of its size tips about that
# share of the roundings, in each step. Counted against the weights that move at all.
WEIGHT_BOUND = len(LEARNING_RATES) * GRADIENT_BOUND


@dataclass(frozen=True)
class Training:
    gradients: dict[str, Tensor]
    untrained: Tensor
    trained: Tensor
    final_loss: float


def flat(tensors: list[Tensor]) -> Tensor:
    return torch.cat([tensor.detach().flatten() for tensor in tensors]).float().cpu()


def train(cell: str, seed: int, ranks: int) -> Training:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    shape = peer_models.DDP if cell == "ddp" else peer_models.FSDP
    torch.manual_seed(seed)
    model = peer_models.make_mlp(shape) if cell == "ddp" else peer_models.Transformer(shape)
    model.to(device, torch.bfloat16)
    parameters = dict(model.named_parameters())
    untrained = flat(list(parameters.values()))
    optimizer = peer_models.make_optimizer(model)
    batches = [peer_models.draw_batches(shape, seed, rank, device) for rank in range(ranks)]
    first_gradients: dict[str, Tensor] = {}
    for step, rate in enumerate(LEARNING_RATES):
        optimizer.zero_grad()
        losses = [peer_models.loss_of(model(own[step][0]), own[step][1]) for own in batches]
        for loss in losses:
            (loss / ranks).backward()
        if step == 0:
            first_gradients = {name: flat([p.grad]) for name, p in parameters.items() if p.grad is not None}
        optimizer.param_groups[0]["lr"] = rate
        optimizer.step()
    return Training(first_gradients, untrained, flat(list(parameters.values())), losses[0].item())


def agrees(label: str, gradients: Tensor, weights: Tensor, want: Training) -> tuple[bool, bool]:
    parts = gradients.split([len(gradient) for gradient in want.gradients.values()])
    errors = {
        name: float((got - gradient).norm() / gradient.norm())
        for got, (name, gradient) in zip(parts, want.gradients.items(), strict=True)
    }
    worst = max(errors, key=errors.__getitem__)
    moved = int((want.trained != want.untrained).sum())
    differing = int((weights != want.trained).sum())
    print(
        f"  {label}: worst gradient {errors[worst]:.2%} in {worst} ({GRADIENT_BOUND:.2%} allowed); "
        f"{differing} weights differ, {differing / moved:.2%} of the {moved} that moved ({WEIGHT_BOUND:.2%} allowed)"
    )
    return all(error <= GRADIENT_BOUND for error in errors.values()), differing <= WEIGHT_BOUND * moved


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--seed", type=int, default=1234)
    parser.add_argument("--ranks", type=int, default=2)
    arguments = parser.parse_args()
    torch.backends.cuda.matmul.allow_bf16_reduced_precision_reduction = False

    passed = True
    for cell in ("ddp", "fsdp"):
        peer = train(cell, arguments.seed, arguments.ranks)
        print(f"training_{cell}: PyTorch {torch.__version__} ends with the loss {peer.final_loss:.6f}")
        for folder in arguments.folders:
            gradients = torch.from_numpy(np.load(folder / f"{cell}_gradients.npy"))
            weights = torch.from_numpy(np.load(folder / f"{cell}_weights.npy"))
            passed &= all(agrees(str(folder), gradients, weights, peer))
        control = train(cell, arguments.seed, 1 if arguments.ranks > 1 else 2)
        passed &= not any(agrees("control", flat(list(control.gradients.values())), control.trained, peer))
    print("PASS" if passed else "FAIL")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
