"""One rank of a cell in eager PyTorch on CUDA, for benchmark.py. Prints the median trial's mean step time in ms.

It does what the nightly's workload does and no more: none of the runner's repeats or comparisons with the CPU.
"""

import argparse
import os
import statistics
import time
from collections.abc import Callable

import peer_models
import torch
from torch import Tensor, distributed, nn

SEED = 1234
Trial = Callable[[], float]


def checksum(tensor: Tensor) -> Tensor:
    return tensor.detach().view(torch.int16).sum(dtype=torch.int64)


def require_finite(tensor: Tensor) -> None:
    if not torch.isfinite(tensor).all():
        raise ArithmeticError("a NaN or an infinity")


def milliseconds_since(start: float) -> float:
    torch.cuda.synchronize()
    return 1000 * (time.perf_counter() - start)


def set_up_inference() -> Trial:
    shape = peer_models.INFERENCE
    model = peer_models.Transformer(shape).to("cuda", torch.bfloat16)
    stream = torch.Generator().manual_seed(SEED)

    @torch.inference_mode()
    def step() -> float:
        tokens = torch.randint(shape.vocabulary, (shape.sequences, shape.length), generator=stream)
        start = time.perf_counter()
        tokens = tokens.cuda()
        for _ in range(32):
            logits = model(tokens)
            require_finite(logits)
            tokens = logits[:, -1:].argmax(-1)
        checksum(logits).item()
        return milliseconds_since(start)

    step()
    return lambda: statistics.mean(step() for _ in range(4))


def set_up_ddp() -> Trial:
    model = peer_models.make_mlp(peer_models.DDP).to("cuda", torch.bfloat16)
    if distributed.is_initialized():
        model = nn.parallel.DistributedDataParallel(model)
    optimizer = peer_models.make_optimizer(model)
    batches = peer_models.draw_batches(peer_models.DDP, SEED, int(os.environ["RANK"]), "cuda")

    def step(tokens: Tensor, targets: Tensor, rate: float) -> float:
        optimizer.param_groups[0]["lr"] = rate
        start = time.perf_counter()
        optimizer.zero_grad()
        logits = model(tokens)
        loss = peer_models.loss_of(logits, targets)
        loss.backward()
        optimizer.step()
        elapsed = milliseconds_since(start)
        for tensor in (loss, logits, *(p.grad for p in model.parameters() if p.grad is not None)):
            require_finite(tensor)
        return elapsed

    steps = list(zip(batches, peer_models.LEARNING_RATES, strict=True))
    return lambda: statistics.mean(step(*batch, rate) for batch, rate in steps)


def set_up_llm() -> Trial:
    """Only its step is compared, so the weights are drawn on the GPU. Deterministic mode, which is slower, stays off."""
    shape = peer_models.LLM
    with torch.device("cuda"):
        model = peer_models.Transformer(shape).to(torch.bfloat16)
        tokens = torch.randint(shape.vocabulary, (shape.sequences, shape.length))
    weights = [parameter.detach() for parameter in model.parameters()]
    saved = [weight.clone() for weight in weights]
    sums: list[Tensor] = []
    for block in model.blocks:
        block.register_forward_hook(lambda _, inputs, output: sums.extend((checksum(inputs[0]), checksum(output))))

    def run_pass() -> list[int]:
        sums.clear()
        model.zero_grad()
        logits = model(tokens)
        peer_models.loss_of(logits, tokens.roll(-1, 1)).backward()
        gradients = [p.grad for p in model.parameters() if p.grad is not None]
        return torch.stack([*sums, *map(checksum, (logits, *weights, *gradients))]).tolist()

    def trial() -> float:
        start = time.perf_counter()
        torch._foreach_copy_(saved, weights)
        run_pass()
        torch._foreach_copy_(weights, saved)
        run_pass()
        return milliseconds_since(start)

    return trial


def main() -> None:
    cells = {"inference_offline": set_up_inference, "training_ddp": set_up_ddp, "llm_determinism": set_up_llm}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("entry", choices=cells)
    parser.add_argument("--trials", type=int, default=1)
    parser.add_argument("--store", help="a file for the ranks to meet at, if there are several")
    arguments = parser.parse_args()
    rank, ranks = int(os.environ.setdefault("RANK", "0")), int(os.environ.get("WORLD_SIZE", "1"))
    torch.cuda.set_device(rank % torch.cuda.device_count())
    if ranks > 1:
        if ranks > torch.cuda.device_count():  # As the runner shares a GPU.
            os.environ.update(NCCL_HOSTID=f"peer-{rank}", NCCL_SOCKET_IFNAME="lo", NCCL_IB_DISABLE="1")
        distributed.init_process_group("nccl", f"file://{arguments.store}", world_size=ranks, rank=rank)
    torch.manual_seed(SEED)
    trial = cells[arguments.entry]()
    print(statistics.median(trial() for _ in range(arguments.trials)), flush=True)
    if ranks > 1:
        distributed.destroy_process_group()


if __name__ == "__main__":
    main()
