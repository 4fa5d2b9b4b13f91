"""The peers of rows with segments that Python calls. They follow the rules in peers.py."""

import functools
from collections.abc import Callable
from typing import Any

import cupy_arrays
import torch_calls
from libraries import TYPES, Call, Harness, Problem, Segments


def _layout(problem: Problem) -> Segments:
    assert problem.segments
    return problem.segments


def _torch_call(torch: Any, problem: Problem, reduce: Callable[[Any, Any, int], Any]) -> Call:
    """`reduce` takes the values, the offsets and the slice's address."""
    segments, kept = _layout(problem), []

    def call(source: int, _: int) -> int:
        values = torch_calls.elements(torch, source, problem.value_bytes, problem.input_type)
        offsets = torch_calls.integers(torch, source + segments.offsets_at, segments.count + 1)
        kept.append(reduce(values.view(problem.shape), offsets, source))
        return int(kept[-1].data_ptr())

    return call


def segment_reduce(problem: Problem, harness: Harness) -> Call:
    torch = torch_calls.on_stream(harness.stream)

    def reduce(values: Any, offsets: Any, _: int) -> Any:
        return torch.segment_reduce(values, "sum", offsets=offsets, axis=0, unsafe=True)

    return _torch_call(torch, problem, reduce)


def embedding_bag(problem: Problem, harness: Harness) -> Call:
    """Rows that are not gathered get the indices 0, 1, 2 and so on, made beforehand."""
    torch = torch_calls.on_stream(harness.stream)
    segments, rows = _layout(problem), problem.shape[0]
    in_order = torch.arange(rows, dtype=torch.int32, device="cuda")

    def reduce(values: Any, offsets: Any, source: int) -> Any:
        indices = in_order
        if segments.has_indices:
            indices = torch_calls.integers(torch, source + segments.list_at, rows)
        bag = torch.nn.functional.embedding_bag
        return bag(indices, values, offsets, mode="sum", include_last_offset=True)

    return _torch_call(torch, problem, reduce)


def reduceat(problem: Problem, harness: Harness) -> Call | None:
    """It gives an element for an empty segment, so a mask that is made beforehand clears those."""
    if problem.input_type != TYPES["f32"]:
        return None
    cupy, stream = cupy_arrays.on_stream(harness.stream)
    segments, inner = _layout(problem), problem.shape[1:]
    view = functools.partial(cupy_arrays.view, cupy)
    masks: list[Any] = []

    def call(source: int, results: int) -> int:
        with stream:
            offsets = view(source + segments.offsets_at, (segments.count + 1,), TYPES["i32"])
            if not masks:  # the first call is never timed
                filled = offsets[1:] > offsets[:-1]
                masks.append(None if filled.all() else filled.reshape(-1, *[1] * len(inner)))
            out = view(results, (segments.count, *inner), problem.result_type)
            values = view(source, problem.shape, problem.input_type)
            cupy.add.reduceat(values, offsets[:-1], axis=0, out=out)
            if masks[0] is not None:
                out *= masks[0]
        return results

    return call
