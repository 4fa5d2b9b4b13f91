"""PyTorch's dense reductions, by gsum. Each takes its operator's arguments, or gives None."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import torch

from .. import _operators as gsum

FLOATS = frozenset((torch.float16, torch.bfloat16, torch.float32, torch.float64))
INTEGERS = frozenset((torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64))
INEXACT = FLOATS | {torch.complex64, torch.complex128}
ORDERED = FLOATS | INTEGERS | {torch.bool}
ALL = INEXACT | ORDERED
NORMS = {2: gsum.norm, 1: gsum.sumabs, math.inf: gsum.absmax}


def loses_nothing(source: Any, dtype: Any) -> bool:
    """PyTorch converts the elements, and gsum the result. That must come to the same."""
    if dtype is None or dtype == source:
        return True
    if source in FLOATS:
        return bool(dtype == torch.float64 or (dtype == torch.float32 and source.itemsize == 2))
    return source not in INEXACT and dtype == torch.int64


def _axis(dim: Any) -> Any:
    return None if dim == [] else dim


def _total(
    function: Any, x: Any, dim: Any = None, keepdim: bool = False, *, dtype: Any = None
) -> Any:
    if not loses_nothing(x.dtype, dtype):
        return None
    dtype = dtype or (None if x.dtype in INEXACT else torch.int64)
    return function(x, _axis(dim), keepdims=keepdim, dtype=dtype)


def _plain(function: Any, x: Any, dim: Any = None, keepdim: bool = False) -> Any:
    return function(x, _axis(dim), keepdims=keepdim)


def _truth(function: Any, x: Any, dim: Any = None, keepdim: bool = False) -> Any:
    dtype = torch.uint8 if x.dtype == torch.uint8 else None
    return None if dim == [] else function(x, dim, keepdims=keepdim, dtype=dtype)


def _located(function: Any, x: Any, dim: int, keepdim: bool = False) -> Any:
    return function(x, dim, keepdims=keepdim, values=True)[::-1]


def _logsumexp(x: Any, dim: list[int], keepdim: bool = False) -> Any:
    return gsum.logsumexp(x, dim, keepdims=keepdim) if dim else None


def _spread(
    ops: list[str], x: Any, dim: Any = None, *, correction: Any = None, keepdim: bool = False
) -> Any:
    ddof = 1 if correction is None else correction
    count = math.prod([x.shape[axis] for axis in dim]) if dim else x.numel()
    if count <= ddof:  # PyTorch warns
        return None
    if len(ops) == 1:
        return gsum.reduce(x, _axis(dim), op=ops[0], ddof=ddof, keepdims=keepdim)
    return gsum.stats(x, ops, _axis(dim), ddof=ddof, keepdims=keepdim)


def _norm(
    x: Any, ord: Any = 2, dim: Any = None, keepdim: bool = False, *, dtype: Any = None
) -> Any:
    if ord not in NORMS or not loses_nothing(x.dtype, dtype):
        return None
    return NORMS[ord](x, axis=_axis(dim), keepdims=keepdim, dtype=dtype)


# The operators of aten, the types of x that gsum serves, and how.
REDUCTIONS: tuple[tuple[str, frozenset[Any], Callable[..., Any]], ...] = (
    ("sum.dim_IntList", ALL, partial(_total, gsum.sum)),
    ("nansum", FLOATS, partial(_total, partial(gsum.sum, skipnan=True))),
    ("prod prod.dim_int", ALL, partial(_total, gsum.prod)),
    ("mean.dim", INEXACT, partial(_total, gsum.mean)),
    ("min amin", ORDERED, partial(_plain, gsum.min)),
    ("max amax", ORDERED, partial(_plain, gsum.max)),
    ("aminmax", ORDERED, partial(_plain, gsum.minmax)),
    ("argmin", FLOATS | INTEGERS, partial(_plain, gsum.argmin)),
    ("argmax", FLOATS | INTEGERS, partial(_plain, gsum.argmax)),
    ("min.dim", ORDERED, partial(_located, gsum.argmin)),
    ("max.dim", ORDERED, partial(_located, gsum.argmax)),
    ("any any.dim any.dims", ALL, partial(_truth, gsum.any)),
    ("all all.dim all.dims", ALL, partial(_truth, gsum.all)),
    ("count_nonzero.dim_IntList", ALL, partial(_plain, gsum.count_nonzero)),
    ("logsumexp", FLOATS, _logsumexp),
    ("var.correction", FLOATS, partial(_spread, ["var"])),
    ("std.correction", FLOATS, partial(_spread, ["std"])),
    ("var_mean.correction", FLOATS, partial(_spread, ["var", "mean"])),
    ("std_mean.correction", FLOATS, partial(_spread, ["std", "mean"])),
    ("linalg_vector_norm", FLOATS, _norm),
)
