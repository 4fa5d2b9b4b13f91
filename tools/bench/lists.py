"""Lists of arrays: models' gradient norms and statistics beside PyTorch's, and many sums from C.

It needs a GPU, and fails if a result is wrong. A missed target is not a failure.
Usage: PYTHONPATH=build/python python3 tools/bench/lists.py
"""

import ctypes
import math
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import torch

import gsum

Work = Callable[[], object]
ROUNDS, CALLS_IN_GRAPH = 31, 8
COLD_BYTES = 400 << 20  # copies of a list take turns until they fill this, so L2 holds none
STATISTICS = ["min", "max", "mean", "std", "norm"]
libgsum = ctypes.CDLL(str(Path(gsum.__file__).parent / "lib" / "libgsum.so.0"))


def convolution(weights: int, channels: int) -> list[int]:
    """With the scale and the shift of its batch norm."""
    return [weights, channels, channels]


def resnet50() -> list[int]:
    sizes, inputs = convolution(3 * 49 * 64, 64), 64
    for width, blocks in (64, 3), (128, 4), (256, 6), (512, 3):
        for block in range(blocks):
            sizes += convolution(inputs * width, width) + convolution(9 * width * width, width)
            sizes += convolution(4 * width * width, 4 * width)
            sizes += convolution(4 * inputs * width, 4 * width) if block == 0 else []
            inputs = 4 * width
    return [*sizes, inputs * 1000, 1000]


def gpt2(width: int, layers: int) -> list[int]:
    attention = [width, width, 3 * width * width, 3 * width, width * width, width]
    perceptron = [width, width, 4 * width * width, 4 * width, 4 * width * width, width]
    return [50257 * width, 1024 * width, *(attention + perceptron) * layers, width, width]


def efficientnet_b4() -> list[int]:
    sizes, inputs = convolution(3 * 9 * 48, 48), 48
    stages = zip((24, 32, 56, 112, 160, 272, 448), (2, 4, 4, 6, 6, 8, 2), strict=True)
    for stage, (outputs, blocks) in enumerate(stages):
        for _ in range(blocks):
            wide, narrow = inputs * (6 if stage else 1), inputs // 4
            sizes += convolution(inputs * wide, wide) if stage else []
            sizes += convolution(wide * (25 if stage in (2, 4, 5) else 9), wide)
            sizes += [wide * narrow, narrow, wide * narrow, wide]
            sizes += convolution(wide * outputs, outputs)
            inputs = outputs
    return [*sizes, *convolution(inputs * 1792, 1792), 1792 * 1000, 1000]


MODELS = {"ResNet-50": resnet50(), "GPT-2": gpt2(768, 12), "EfficientNet-B4": efficientnet_b4()}


def make_lists(sizes: list[int]) -> list[list[torch.Tensor]]:
    copies = min(math.ceil(COLD_BYTES / (4 * sum(sizes))), CALLS_IN_GRAPH)
    return [[torch.randn(n, device="cuda") for n in sizes] for _ in range(copies)]


def floor(sizes: list[int]) -> float:
    bandwidth = ctypes.c_double()
    check(libgsum.gsum_device_bandwidth(0, ctypes.byref(bandwidth)))
    return 2.4 + 4e6 * sum(sizes) / (0.95 * bandwidth.value)


def check(status: int) -> None:
    if status != 0:
        libgsum.gsum_last_error.restype = ctypes.c_char_p
        raise RuntimeError(libgsum.gsum_last_error().decode())


def by_wall_clock(call: Callable[[list[torch.Tensor]], object], lists: list[list]) -> float:
    """From an idle GPU until it is idle again."""
    times = []
    for turn in range(2 + ROUNDS):
        torch.cuda.synchronize()
        start = time.perf_counter()
        call(lists[turn % len(lists)])
        torch.cuda.synchronize()
        times.append(1e6 * (time.perf_counter() - start))
    return statistics.median(times[2:])


def on_device(work: Work) -> float:
    """The GPU is kept busy while the host queues the work, so none of the host's time counts."""
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    times = []
    for _ in range(ROUNDS):
        torch.cuda._sleep(1_000_000)
        start.record()
        work()
        end.record()
        end.synchronize()
        times.append(1e3 * start.elapsed_time(end))
    return statistics.median(times)


def in_graph(call: Callable[[list[torch.Tensor]], object], lists: list[list]) -> float:
    call(lists[0])
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for turn in range(CALLS_IN_GRAPH):
            call(lists[turn % len(lists)])
    return on_device(graph.replay) / CALLS_IN_GRAPH


def each_norm(arrays: list[torch.Tensor]) -> torch.Tensor:
    return gsum.norm(arrays, each=True)


def compare_norms() -> None:
    print("| norm | arrays | floor | wall | each | target | `_foreach_norm` |", end="")
    print(" in a graph | each | target | `_foreach_norm` |\n|---" + "|--:" * 10 + "|")
    speeds = []
    for name, sizes in MODELS.items():
        lists, least = make_lists(sizes), floor(sizes)
        wanted = torch.stack([a.double().norm() for a in lists[0]])
        torch.testing.assert_close(each_norm(lists[0]), wanted.float())
        torch.testing.assert_close(gsum.norm(lists[0]), wanted.norm().float())
        calls = gsum.norm, each_norm, torch._foreach_norm
        wall, graph = ([way(call, lists) for call in calls] for way in (by_wall_clock, in_graph))
        speeds.append(wall[2] / max(wall[:2]))
        wall.insert(2, 1.3 * least + 0.3 * len(sizes))
        graph.insert(2, 1.2 * least + 3)
        cells = " | ".join(f"{us:.1f}" for us in (least, *wall, *graph))
        print(f"| {name} | {len(sizes)} | {cells} |", flush=True)
    speed = statistics.geometric_mean(speeds)
    print(f"\nBy the wall clock, gsum is {speed:.1f} times as fast; the target is 3.")


def five_statistics(arrays: list[torch.Tensor]) -> tuple[torch.Tensor, ...]:
    return gsum.stats(arrays, STATISTICS, ddof=1, each=True)


def compare_statistics() -> None:
    def by_torch(arrays: list[torch.Tensor]) -> list[list[torch.Tensor]]:
        return [[getattr(a, name)() for a in arrays] for name in STATISTICS]

    sizes = gpt2(1024, 24)
    lists = make_lists(sizes)
    for got, wanted in zip(five_statistics(lists[0]), by_torch(lists[0]), strict=True):
        torch.testing.assert_close(got, torch.stack(wanted), rtol=1e-5, atol=1e-6)
    ours, theirs = by_wall_clock(five_statistics, lists), by_wall_clock(by_torch, lists)
    print(
        f"Five statistics of each of GPT-2 medium's {len(sizes)} arrays take {ours:.0f}, over a "
        f"floor of {floor(sizes):.0f}. PyTorch takes {theirs:.0f}, which is {theirs / ours:.0f} "
        "times as long; the target is 20."
    )


def sums_from_c(count: int, length: int) -> float:
    arrays = make_lists([length] * count)[0]
    sums = torch.empty(count, device="cuda")
    words = [word for a in arrays for word in (a.data_ptr(), length, 0, 0, 0)]  # of gsum_array
    table, problem = (ctypes.c_int64 * len(words))(*words), (ctypes.c_int64 * 128)()
    check(libgsum.gsum_problem_parse(problem, f"sum f32 {count} list=each".encode()))
    result = ctypes.c_void_p(sums.data_ptr())
    took = on_device(lambda: check(libgsum.gsum_reduce(problem, table, result, None, None)))
    torch.testing.assert_close(sums, torch.stack(arrays).double().sum(1).float(), rtol=0, atol=1e-4)
    return took


def main() -> None:
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, in µs\n")
    compare_norms()
    compare_statistics()
    print(f"1,000 sums of 1,000 elements from C take {sums_from_c(1000, 1000):.1f}", end="")
    print(" between two events on the device; the target is 15.")


if __name__ == "__main__":
    main()
