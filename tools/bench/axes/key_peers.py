"""The peers of rows with keys that Python calls. They follow the rules in peers.py."""

from collections.abc import Callable
from typing import Any

import cupy_arrays
import torch_calls
from libraries import TYPES, Call, Harness, Problem


def _torch_call(torch: Any, problem: Problem, add: Callable[[Any, Any, Any], object]) -> Call:
    """`add` takes the results, which may hold anything, the keys and the values."""
    assert problem.segments
    keys_at, rows = problem.segments.list_at, problem.shape[0]
    result_shape = problem.segments.count, *problem.shape[1:]

    def call(source: int, results: int) -> int:
        out = torch_calls.elements(torch, results, problem.result_bytes, problem.result_type)
        values = torch_calls.elements(torch, source, problem.value_bytes, problem.input_type)
        keys = torch_calls.integers(torch, source + keys_at, rows)
        add(out.view(result_shape), keys, values.view(problem.shape))
        return results

    return call


def index_add(problem: Problem, harness: Harness) -> Call:
    torch = torch_calls.on_stream(harness.stream)
    return _torch_call(torch, problem, lambda out, keys, x: out.zero_().index_add_(0, keys, x))


def index_add_deterministic(problem: Problem, harness: Harness) -> Call:
    torch = torch_calls.on_stream(harness.stream)
    torch.utils.deterministic.fill_uninitialized_memory = False  # which would only slow it
    usual = index_add(problem, harness)

    def call(source: int, results: int) -> int:
        torch.set_deterministic_debug_mode("error")
        try:
            return usual(source, results)
        finally:
            torch.set_deterministic_debug_mode("default")

    return call


def scatter_reduce(problem: Problem, harness: Harness) -> Call:
    def add(out: Any, keys: Any, values: Any) -> None:
        index = keys if values.ndim == 1 else keys[:, None].expand_as(values)
        out.zero_().scatter_reduce_(0, index, values, "sum")

    return _torch_call(torch_calls.on_stream(harness.stream), problem, add)


def bincount(problem: Problem, harness: Harness) -> Call | None:
    if problem.input_type != TYPES["f32"]:
        return None
    torch = torch_calls.on_stream(harness.stream)

    def add(out: Any, keys: Any, values: Any) -> None:
        out.copy_(torch.bincount(keys, values, minlength=len(out)))

    return _torch_call(torch, problem, add)


def cupy_bincount(problem: Problem, harness: Harness) -> Call | None:
    """Its sums are f64, so the copy also rounds them."""
    if problem.input_type != TYPES["f32"]:
        return None
    assert problem.segments
    keys_at, groups = problem.segments.list_at, problem.segments.count
    cupy, stream = cupy_arrays.on_stream(harness.stream)

    def call(source: int, results: int) -> int:
        with stream:
            keys = cupy_arrays.view(cupy, source + keys_at, problem.shape[:1], TYPES["i32"])
            values = cupy_arrays.view(cupy, source, problem.shape[:1], problem.input_type)
            out = cupy_arrays.view(cupy, results, (groups,), problem.result_type)
            cupy.copyto(out, cupy.bincount(keys, values, minlength=groups))
        return results

    return call
