"""PyTorch's scatters, segments, histograms and lists, by gsum.

Each takes the least size that is worth gsum's while, and its operator's arguments, or gives None.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import torch

from .. import _operators as gsum
from ._dense import FLOATS, INEXACT, INTEGERS, NORMS, loses_nothing

# gsum leaves a negative key out, but PyTorch calls it a mistake. Read unsigned, it is one to both.
_UNSIGNED = {torch.int32: torch.uint32, torch.int64: torch.uint64}
_OPS = {"sum": "sum", "mean": "sum", "prod": "prod", "amax": "max", "amin": "min"}
_PLAIN = frozenset((torch.Tensor, torch.nn.Parameter))
_FEW_GROUPS = 8192  # up to which a vector needs no sort, and beats atomics


def _is_better(op: str, source: Any, groups: int, least: int) -> bool:
    """Where PyTorch's atomics round, only gsum repeats its bits. Elsewhere it must be faster."""
    if source.dtype in INEXACT and op in ("sum", "prod"):
        return True
    is_quick = source.ndim == 1 and groups <= _FEW_GROUPS and op != "prod"
    return source.dtype in FLOATS | INTEGERS and is_quick and source.numel() >= least


def _suits(x: Any, index: Any, source: Any) -> bool:
    return bool(
        index.dtype in _UNSIGNED
        and source.dtype == x.dtype
        and source.ndim == x.ndim > 0
        and x.numel() > 0
        and index.numel() > 0
        and not x.has_names()
    )


def _fits(number: Any, dtype: Any) -> bool:
    """Whether it is real, and PyTorch would convert it to this inexact type without an error."""
    return not isinstance(number, complex) and not torch.finfo(dtype).max < abs(number) < math.inf


def _fold(how: str, x: Any, dim: int, index: Any, source: Any, include_self: bool = True) -> Any:
    """Into x itself. `index` is a vector."""
    cuts = {"keys": index.view(_UNSIGNED[index.dtype]), "groups": x.shape[dim]}
    if include_self:
        gsum.reduce(source, dim, op=_OPS[how], initial=x, out=x, **cuts)
        if how != "mean":
            return x
    counts = gsum.count(**cuts).view(-1, *[1] * (x.ndim - dim % x.ndim - 1))
    if include_self:
        return x.div_(counts + 1)
    function = gsum.mean if how == "mean" else getattr(gsum, _OPS[how])
    results = function(source, dim, out=torch.empty_like(x), **cuts)
    return torch.where(counts > 0, results, x, out=x)


def _index_add(
    target: Callable[[Any], Any],
    least: int,
    x: Any,
    dim: int,
    index: Any,
    source: Any,
    *,
    alpha: Any = 1,
) -> Any:
    if not _suits(x, index, source) or not _is_better("sum", source, x.shape[dim], least):
        return None
    if alpha != 1 and (x.dtype not in INEXACT or not _fits(alpha, x.dtype)):
        return None
    return _fold("sum", target(x), dim, index, source if alpha == 1 else source * alpha)


def _scatter_reduce(
    target: Callable[[Any], Any],
    least: int,
    x: Any,
    dim: int,
    index: Any,
    source: Any,
    how: str = "sum",
    *,
    include_self: bool = True,
) -> Any:
    if not _suits(x, index, source) or index.ndim != x.ndim or how not in _OPS:
        return None
    if not _is_better(_OPS[how], source, x.shape[dim], least) or (
        (how == "mean" and x.dtype not in FLOATS) or (how == "prod" and x.dtype.is_complex)
    ):
        return None
    dim, shape, strides = dim % x.ndim, index.shape, index.stride()
    others = [axis for axis in range(x.ndim) if axis != dim]
    if shape != source.shape:
        if any(n > most for n, most in zip(shape, source.shape, strict=True)):
            return None
        source = source[tuple(map(slice, shape))]
    if any(shape[axis] > x.shape[axis] for axis in others):
        return None
    part = x = target(x)
    for axis in others:
        part = part if shape[axis] == x.shape[axis] else part.narrow(axis, 0, shape[axis])
    if strides[dim] and all(strides[axis] == 0 or shape[axis] == 1 for axis in others):
        vector = index.as_strided((shape[dim],), (strides[dim],))
        _fold(how, part, dim, vector, source, include_self)
    else:
        moved = (array.movedim(dim, 0) for array in (part, index, source))
        _fold_flat(how, *moved, include_self=include_self)
    return x


def _fold_flat(how: str, x: Any, index: Any, source: Any, *, include_self: bool) -> None:
    """Each element has an index of its own along axis 0. One out of range makes a key that is."""
    if 0 in x.stride():
        raise ValueError("x overlaps itself")
    row = x[0].numel()
    index = index.long().clamp(-1, len(x))  # so that no product wraps into range
    keys = torch.add(torch.arange(row, device=x.device).view(x.shape[1:]), index, alpha=row)
    flat = x.contiguous()
    _fold(how, flat.view(-1), 0, keys.reshape(-1), source.reshape(-1), include_self)
    if flat is not x:
        x.copy_(flat)


def _segment_reduce(
    least: int,
    x: Any,
    how: str,
    *,
    lengths: Any = None,
    indices: Any = None,
    offsets: Any = None,
    axis: int = 0,
    unsafe: bool = False,
    initial: Any = None,
) -> Any:
    cuts = lengths if offsets is None else offsets
    if x.dtype not in FLOATS or x.numel() < max(least, 1) or indices is not None or axis != 0:
        return None
    if cuts is None or cuts.dtype not in _UNSIGNED or cuts.ndim != 1 or len(cuts) < 2:
        return None
    if how not in ("sum", "mean", "min", "max", "prod") or (how == "mean" and initial is not None):
        return None
    if initial is not None and not _fits(initial, x.dtype):
        return None
    if offsets is None:
        offsets = torch.nn.functional.pad(lengths.cumsum(0), (1, 0))
        if not unsafe and torch.stack([lengths.min() < 0, offsets[-1] != len(x)]).any():
            return None
    return gsum.reduce(x, 0, op=how, offsets=offsets, initial=initial)


def _bincount(least: int, keys: Any, weights: Any = None, minlength: int = 0) -> Any:
    if keys.dtype not in INTEGERS or keys.ndim != 1 or minlength < 0 or len(keys) == 0:
        return None
    if len(keys) < least if weights is None else weights.dtype not in FLOATS | INTEGERS:
        return None
    ends = keys.new_empty(2)
    gsum.minmax(keys, out=(ends[0], ends[1]))
    first, last = ends.tolist()
    groups = max(last + 1, minlength)
    if first < 0 or (weights is None and groups > _FEW_GROUPS):
        return None
    if weights is None:
        return gsum.count(keys=keys, groups=groups)
    dtype = torch.float32 if weights.dtype == torch.float32 else torch.float64
    return gsum.sum(weights, keys=keys, groups=groups, dtype=dtype)


def _are_alike(tensors: list[Any]) -> bool:
    dtypes = {tensor.dtype for tensor in tensors}
    return len(dtypes) == 1 and dtypes <= FLOATS


def _foreach_norm(least: int, tensors: list[Any], ord: Any = 2, dtype: Any = None) -> Any:
    if ord not in (1, 2) or not _are_alike(tensors) or not loses_nothing(tensors[0].dtype, dtype):
        return None
    return NORMS[ord](tensors, each=True, dtype=dtype).unbind()


def total_norm(
    least: int,
    tensors: list[Any],
    norm_type: Any = 2,
    error_if_nonfinite: bool = False,
    foreach: bool | None = None,
) -> Any:
    if norm_type not in (1, 2) or error_if_nonfinite or not _PLAIN.issuperset(map(type, tensors)):
        return None
    return NORMS[norm_type](tensors) if _are_alike(tensors) else None


def _overlap(a: Any, b: Any) -> bool:
    """Whether their spans of memory meet."""

    def end(t: Any) -> Any:
        last = sum((n - 1) * stride for n, stride in zip(t.shape, t.stride(), strict=True))
        return t.data_ptr() + (last + 1) * t.itemsize

    return bool(torch._C._is_alias_of(a, b) and a.data_ptr() < end(b) and b.data_ptr() < end(a))


def _in_place(function: Callable[..., Any]) -> Callable[..., Any]:
    def attempt(
        least: int, x: Any, dim: int, index: Any, source: Any, *rest: Any, **how: Any
    ) -> Any:
        if _overlap(x, index) or _overlap(x, source):
            return None
        return function(lambda x: x, least, x, dim, index, source, *rest, **how)

    return attempt


def _on_copy(function: Callable[..., Any]) -> Callable[..., Any]:
    return partial(function, lambda x: x.clone(memory_format=torch.contiguous_format))


RAGGED: dict[str, Callable[..., Any]] = {
    "index_add": _on_copy(_index_add),
    "index_add_": _in_place(_index_add),
    "scatter_add": _on_copy(_scatter_reduce),
    "scatter_add_": _in_place(_scatter_reduce),
    "scatter_reduce.two": _on_copy(_scatter_reduce),
    "scatter_reduce_.two": _in_place(_scatter_reduce),
    "segment_reduce": _segment_reduce,
    "bincount": _bincount,
    "_foreach_norm.Scalar": _foreach_norm,
}
