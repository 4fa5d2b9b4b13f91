"""What a user of PyTorch would write for each operator, and views of the benchmark's memory."""

import importlib
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from libraries import TYPES, Problem, Type

# Takes the arrays, and a tensor to write into or None. Gives the result, or a pair of them.
Reduce = Callable[[list[Any], Any], Any]

ORDERED = ("min", "max", "minmax", "argmin", "argmax")


def on_stream(stream: int) -> Any:
    torch = importlib.import_module("torch")
    if not torch.cuda.is_available():
        raise ImportError("this PyTorch cannot use the GPU")
    if stream:
        torch.cuda.set_stream(torch.cuda.ExternalStream(stream))
    return torch


def elements(torch: Any, address: int, size: int, of: Type) -> Any:
    """They start as bytes, since the interface has no bfloat16."""
    interface = {"shape": (size,), "typestr": "|u1", "data": (address, False), "version": 2}
    memory = torch.as_tensor(SimpleNamespace(__cuda_array_interface__=interface), device="cuda")
    return memory.view(getattr(torch, of.name))


def integers(torch: Any, address: int, count: int) -> Any:
    return elements(torch, address, count * TYPES["i32"].bytes, TYPES["i32"])


def arrays(torch: Any, problem: Problem, address: int) -> list[Any]:
    flat = elements(torch, address, problem.input_bytes, problem.input_type)
    strides = problem.strides or torch.empty(problem.shape, device="meta").stride()
    starts = range(0, len(flat), problem.array_bytes // problem.input_type.bytes)
    return [flat.as_strided(problem.shape, strides, start) for start in starts]


def results(torch: Any, problem: Problem, address: int) -> Any:
    """Gives one tensor, or a pair."""
    flat = elements(torch, address, problem.result_bytes, problem.result_type)
    strides = torch.empty(problem.result_shape, device="meta").stride()
    starts = range(0, len(flat), problem.output_bytes // problem.result_type.bytes)
    views = tuple(flat.as_strided(problem.result_shape, strides, start) for start in starts)
    return views if len(views) > 1 else views[0]


def _has_equivalent(problem: Problem) -> bool:
    operator, name = problem.operator, problem.input_type.name
    if operator in ("prod", "argmin", "argmax") and 1 < len(problem.axes) < len(problem.shape):
        return False
    if operator in ("and", "or"):
        return name == "bool"
    if operator in ORDERED and name.startswith("complex"):
        return False
    return not (operator.startswith("arg") and name == "bool")


def reduction(torch: Any, problem: Problem) -> Reduce | None:
    """None if there is nothing for it. Some types are refused only when it is called."""
    axes, dtype = problem.axes, getattr(torch, problem.result_type.name)
    one = axes[0] if problem.result_shape else None
    is_integer = problem.input_type.name.startswith(("bool", "int", "uint"))

    def wide(array: Any) -> Any:
        return array.to(dtype) if is_integer else array

    def along_axes(function: Any, **keywords: object) -> Reduce:
        return lambda x, out: function(x[0], axes, **keywords, out=out)

    def in_floats(function: Any, **keywords: object) -> Reduce:
        return lambda x, out: function(wide(x[0]), axes, **keywords, out=out)

    def sum_of(terms: Callable[..., Any]) -> Reduce:
        return lambda x, out: torch.sum(terms(*map(wide, x)), axes, out=out)

    def prod(x: list[Any], out: Any) -> Any:
        return torch.prod(x[0]) if one is None else torch.prod(x[0], one, out=out)

    def minmax(x: list[Any], out: Any) -> Any:
        if one is None or len(axes) == 1:
            return torch.aminmax(x[0], dim=one, out=out)
        return torch.amin(x[0], axes, out=out[0]), torch.amax(x[0], axes, out=out[1])

    def meanvar(x: list[Any], _: Any) -> Any:
        return torch.var_mean(wide(x[0]), axes, correction=0)[::-1]

    norm = torch.linalg.vector_norm
    is_vector = len(problem.shape) == 1 and not is_integer
    reductions: dict[str, Reduce] = {
        "sum": along_axes(torch.sum),
        "prod": prod,
        "min": along_axes(torch.amin),
        "max": along_axes(torch.amax),
        "mean": along_axes(torch.mean, dtype=dtype),
        "argmin": lambda x, out: torch.argmin(x[0], one, out=out),
        "argmax": lambda x, out: torch.argmax(x[0], one, out=out),
        "any": along_axes(torch.any),
        "all": along_axes(torch.all),
        "or": along_axes(torch.any),
        "and": along_axes(torch.all),
        "count_nonzero": lambda x, _: torch.count_nonzero(x[0], axes).contiguous(),
        "sumabs": sum_of(torch.abs) if is_integer else lambda x, out: norm(x[0], 1, axes, out=out),
        "sumsq": sum_of(lambda x: (x.abs() if x.is_complex() else x).square()),
        "norm": lambda x, out: norm(wide(x[0]), 2, axes, out=out),
        "dot": (lambda x, out: torch.dot(*x, out=out)) if is_vector else sum_of(torch.mul),
        "var": in_floats(torch.var, correction=0),
        "std": in_floats(torch.std, correction=0),
        "logsumexp": in_floats(torch.logsumexp),
        "minmax": minmax,
        "meanvar": meanvar,
    }
    return reductions.get(problem.operator) if _has_equivalent(problem) else None
