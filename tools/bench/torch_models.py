"""What gsum.torch.enable() does to whole steps of PyTorch programs, and to single operators.

It needs a GPU, PyTorch Geometric and torchvision.
Usage: PYTHONPATH=build/python python3 tools/bench/torch_models.py
"""

import os
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import cache, partial
from typing import Any

import torch
import torch_geometric.nn as geometric
import torchvision

import gsum.torch

os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # which deterministic algorithms need
GRAPHS = ((10_000, 100_000), (170_000, 1_200_000))  # nodes and edges
FEATURES, CLASSES = 128, 40
ROUNDS, ROUND_MICROSECONDS = 7, 25_000


@contextmanager
def deterministic() -> Iterator[None]:
    torch.use_deterministic_algorithms(True)
    yield
    torch.use_deterministic_algorithms(False)


def microseconds(step: Callable[[], Any], calls: int) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(calls):
        step()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / calls * 1e6


def compare(name: str, step: Callable[[], Any], *more: Any, note: str = "") -> None:
    """The settings take turns, so that a drift of the clock's speed falls on all of them."""
    times: dict[Any, list[float]] = {way: [] for way in (nullcontext, gsum.torch.enable, *more)}
    for _ in range(ROUNDS):
        for way, found in times.items():
            with way():
                first = microseconds(step, 1)
                calls = int(ROUND_MICROSECONDS / first)
                found.append(microseconds(step, calls) if calls else first)
    cells = " | ".join(f"{statistics.median(found):.1f}" for found in times.values())
    print(f"| {name} | {cells} |{note}", flush=True)


@cache
def graph(nodes: int, edges: int) -> tuple[Any, ...]:
    """Its features, edges and labels. Both ends of the edges follow Zipf's law."""
    with torch.device("cuda"):
        ranks = torch.multinomial(1 / torch.arange(1.0, nodes + 1), 2 * edges, replacement=True)
        links = torch.randperm(nodes)[ranks].view(2, edges)
        return torch.randn(nodes, FEATURES), links, torch.randint(CLASSES, (nodes,))


def training_step(kind: Any, nodes: int, edges: int) -> Callable[[], Any]:
    """The step gives the gradients."""
    x, links, labels = graph(nodes, edges)
    torch.manual_seed(1)
    model = kind(FEATURES, FEATURES, 2, CLASSES).cuda()
    optimizer = torch.optim.Adam(model.parameters())

    def step() -> Any:
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(x, links), labels).backward()
        optimizer.step()
        return [parameter.grad for parameter in model.parameters()]

    return step


def repeats(make_step: Callable[[], Callable[[], Any]]) -> bool:
    runs = [[step() for _ in range(3)][-1] for step in (make_step(), make_step())]
    return all(map(torch.equal, *runs))


def graphs() -> None:
    print("\n| step | PyTorch | with gsum | deterministic | repeats without, with |")
    for kind in (geometric.GCN, geometric.GraphSAGE, geometric.GAT):
        for nodes, edges in GRAPHS:
            make_step = partial(training_step, kind, nodes, edges)
            with gsum.torch.enable():
                ours = repeats(make_step)
            note = f" {repeats(make_step)}, {ours} |"
            compare(f"{kind.__name__}, {edges} edges", make_step(), deterministic, note=note)


def operators() -> None:
    print("| call | PyTorch | with gsum |")
    gradients = [torch.randn_like(p) for p in torchvision.models.resnet50().cuda().parameters()]
    compare("ResNet-50's get_total_norm", lambda: torch.nn.utils.get_total_norm(gradients))
    compare("its _foreach_norm", partial(torch._foreach_norm, gradients))
    for rows in (1, 1 << 8, 1 << 16):
        x = torch.randn(rows, 1024, device="cuda")
        compare(f"sum of {rows} x 1024", x.sum)
        compare(f"var of {rows} x 1024, along 1", partial(x.var, 1))


if __name__ == "__main__":
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, in µs\n")
    operators()
    graphs()
