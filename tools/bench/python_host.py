"""The host time of each form of warm call from Python, beside PyTorch's and CuPy's equivalents.

It needs a GPU, and exits with 1 if gsum is the slower in any row.
Usage: PYTHONPATH=build/python python3 tools/bench/python_host.py
"""

import statistics
import sys
import timeit
from importlib.util import find_spec
from typing import Any

import numpy
import torch

import gsum

CALLS, ROUNDS = 100, 21  # few enough calls that the GPU's queue never fills
MAP = 'reduce(x, map="fabsf(x - y) * p0", others=[y], parameters=[half])'
ON_SIDE = "with cuda.stream(side): r = x.sum()"
ORDERED = f"own = cuda.current_stream(); side.wait_stream(own)\n{ON_SIDE}\nown.wait_stream(side)"
# gsum's call, PyTorch's equivalent, and perhaps CuPy's. x and y are vectors, and m is a matrix.
ROWS = (
    ("sum(x)", "x.sum()", "x.sum()"),
    ("sum(large)", "large.sum()", "large.sum()"),
    ("sum(m, 0)", "m.sum(0)", "m.sum(0)"),
    ("sum(m, 1)", "m.sum(1)", "m.sum(1)"),
    ("sum(m, 1, out=rows)", "lib.sum(m, 1, out=rows)", "m.sum(1, out=rows)"),
    ("sum(x, dtype=f64)", "x.sum(dtype=f64)", "x.sum(dtype=f64)"),
    ("sum(m, 1, keepdims=True)", "m.sum(1, keepdim=True)", "m.sum(1, keepdims=True)"),
    ("minmax(x)", "x.aminmax()", "x.min(), x.max()"),
    ("meanvar(x)", "lib.var_mean(x, correction=0)", None),
    ("argmax(m, 1)", "m.argmax(1)", "m.argmax(1)"),
    ("argmax(m, 1, values=True)", "m.max(1)", None),
    ("dot(x, y)", "x.dot(y)", "x.dot(y)"),
    ("var(x, ddof=1)", "x.var()", "x.var(ddof=1)"),
    ("sum(parameter)", "parameter.sum()", None),
    ("sum(x, initial=1)", "x.sum() + 1", "x.sum() + 1"),
    ("sum(x, initial=total, out=total)", "total.add_(x.sum())", None),
    ("sum(x, stream=current)", "with cuda.stream(current): x.sum()", None),
    ("sum(x, stream=side)", ORDERED, None),
    (MAP, "((x - y).abs() * 0.5).sum()", "(abs(x - y) * 0.5).sum()"),
    ("argmax(next(new_length))", "next(new_length).argmax()", None),
)
# These record their steps for autograd. w is a vector that needs a gradient, and W a matrix.
WITH_GRADIENTS = (
    ("sum(w)", "w.sum()"),
    ("mean(W, 1)", "W.mean(1)"),
    ("max(W, 1)", "W.amax(1)"),
    ("var(w, ddof=1)", "w.var()"),
    ("logsumexp(W, 1)", "W.logsumexp(1)"),
    ("dot(w, y)", "w.dot(y)"),
    ("sum(w, keys=keys, groups=256)", "w.new_zeros(256).index_add_(0, keys, w)"),
    ("mean(w, where=mask)", "(w * mask).sum() / mask.sum()"),
    ("sum(w).backward()", "w.sum().backward()"),
    ("norm(w).backward()", "w.norm().backward()"),
)


def arrays(lib: Any, **where: str) -> dict[str, Any]:
    shapes = {"x": 1024, "y": 1024, "large": 1 << 20, "m": (256, 1024), "rows": 256, "total": ()}
    names = {name: lib.ones(shape, dtype=lib.float32, **where) for name, shape in shapes.items()}
    return names | {"gsum": gsum, "lib": lib, "f64": lib.float64, "half": numpy.float32(0.5)}


def microseconds(timer: timeit.Timer) -> float:
    torch.cuda.synchronize()
    return timer.timeit(CALLS) / CALLS * 1e6


def compare(ours: str, theirs: str | None, names: dict[str, Any] | None) -> tuple[float, ...]:
    """The two take turns, so that a drift of the clock's speed falls on both."""
    if not (theirs and names):
        return ()
    timers = [timeit.Timer(call, globals=names) for call in (f"gsum.{ours}", theirs)]
    rounds = [[microseconds(timer) for timer in timers] for _ in range(1 + ROUNDS)]
    return tuple(map(statistics.median, zip(*rounds[1:], strict=True)))


def main() -> int:
    cuda, tensors = torch.cuda, arrays(torch, device="cuda")
    lengths = range(2000, 2000 + 2 * CALLS * (1 + ROUNDS))
    tensors["new_length"] = iter([tensors["large"][:n] for n in lengths])
    tensors["parameter"] = torch.nn.Parameter(tensors["x"])
    tensors |= {"w": tensors["parameter"], "W": torch.nn.Parameter(tensors["m"])}
    tensors |= {"keys": torch.arange(1024, device="cuda") % 256, "mask": tensors["x"] > 0}
    tensors |= {"cuda": cuda, "current": cuda.current_stream(), "side": cuda.Stream()}
    cupy_arrays = arrays(__import__("cupy")) if find_spec("cupy") else None
    print(f"{cuda.get_device_name()}, PyTorch {torch.__version__}, in µs\n")
    print("| call | gsum | PyTorch | gsum on CuPy's arrays | CuPy |\n|---|---|---|---|---|")
    ratios: dict[bool, list[float]] = {False: [], True: []}
    losses = 0
    for ours, of_torch, of_cupy in (*ROWS, *((*row, None) for row in WITH_GRADIENTS)):
        needs_gradient = (ours, of_torch) in WITH_GRADIENTS
        with torch.set_grad_enabled(needs_gradient):
            pairs = compare(ours, of_torch, tensors), compare(ours, of_cupy, cupy_arrays)
        cells = (f"{pair[0]:.1f} | {pair[1]:.1f}" if pair else " | " for pair in pairs)
        print(f"| `{ours}` | {' | '.join(cells)} |", flush=True)
        losses += sum(pair[0] > pair[1] for pair in pairs if pair)
        ratios[needs_gradient].append(pairs[0][1] / pairs[0][0])
    plain, derived = map(statistics.geometric_mean, ratios.values())
    print(f"\ngsum is the slower in {losses}.")
    print(f"PyTorch takes {plain:.2f} times as long, or {derived:.2f} with gradients.")
    return 1 if losses else 0


if __name__ == "__main__":
    sys.exit(main())
