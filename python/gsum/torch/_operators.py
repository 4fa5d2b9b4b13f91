"""The registered operators gsum::reduce and gsum::group, and the calls that go through them."""

from typing import Any

import torch
from torch.fx.experimental.symbolic_shapes import statically_known_true

from .. import _batching, _core, _lists
from .._calls import given_to, public_call, read, refuse_stream, result_shape, results_of, returned
from .._libraries import Grouping
from ._autograd import differentiate
from ._framework import ARRAYS, TORCH, directly, dtype_of, is_tensor, refuse_out, uncompiled, unpack

# The fields of Arrays, and then those of Options.
_REDUCE = (
    "reduce(Tensor x, Tensor? y, Tensor? z, Tensor? w, Tensor? where, Tensor? initial, "
    "Tensor? offsets, Tensor? ends, Tensor? indices, Tensor? keys, str op, int[] axes, "
    "bool keepdims=False, str? dtype=None, bool exact=False, bool skipnan=False, float ddof=0.0, "
    "SymInt? groups=None, bool values=False, Scalar? start=None, str? stats=None, str? map=None, "
    "str? code=None, Scalar[]? parameters=None, str? parameter_types=None, str? map_dtype=None, "
    "int accumulator_bytes=0, bool struct=False, int? result_fields=None) -> Tensor[]"
)
_GROUP = "group(Tensor keys, SymInt groups, ScalarType? dtype=None) -> (Tensor, Tensor)"


@uncompiled
def _reduce(*args: Any) -> list[Any]:
    options, arrays = unpack(args)
    if arrays.initial is not None:
        arrays = arrays._replace(initial=arrays.initial.contiguous())
    function, given = public_call(options, arrays)
    results = directly(function, **given)
    return list(results) if isinstance(results, tuple) else [results]


def _reduce_fake(*args: Any) -> list[Any]:
    options, arrays = unpack(args)
    results = results_of(options, arrays)
    shape = result_shape(options, arrays)
    return [arrays.x.new_empty(shape, dtype=dtype_of(result.dtype)) for result in results]


@uncompiled
def _reduce_autograd(keyset: Any, *args: Any) -> list[Any]:
    def below() -> Any:
        with torch._C._AutoDispatchBelowAutograd():
            rest = keyset & torch._C._after_autograd_keyset
            return torch.ops.gsum.reduce.default.redispatch(rest, *args)

    return differentiate(below, *unpack(args))


def _reduce_vmap(info: Any, axes: Any, *args: Any) -> tuple[list[Any], list[int]]:
    results = _batching.batched(TORCH, *unpack(args), axes[:ARRAYS])
    return results, [0] * len(results)


@uncompiled
def _group(keys: Any, groups: int, dtype: Any = None) -> Any:
    return directly(_core.group, keys, dtype or torch.int32, None, groups)


def _group_fake(keys: Any, groups: int, dtype: Any = None) -> tuple[Any, Any]:
    """Axes before the last are an empty batch's."""
    indices = keys.new_empty(keys.shape, dtype=dtype or torch.int32)
    return indices, indices.new_empty((*keys.shape[:-1], groups + 1))


def _group_vmap(info: Any, axes: Any, keys: Any, *rest: Any) -> tuple[Any, tuple[int, int]]:
    batch = keys.movedim(axes[0], 0)
    if batch.shape[0] == 0:
        return _group_fake(batch, *rest), (0, 0)
    return tuple(TORCH.each(lambda item: torch.ops.gsum.group(*item, *rest), [batch])), (0, 0)


_library = torch.library.Library("gsum", "DEF")
for _schema, _kernel, _fake, _vmap in (
    (_REDUCE, _reduce, _reduce_fake, _reduce_vmap),
    (_GROUP, _group, _group_fake, _group_vmap),
):
    _name = _library.define(_schema, tags=(torch.Tag.pt2_compliant_tag,))
    _library.impl(_name, _kernel, "CompositeExplicitAutograd")
    torch.library.register_fake(f"gsum::{_name}", _fake, lib=_library)
    torch.library.register_vmap(f"gsum::{_name}", _vmap, lib=_library)
_library.impl("reduce", _reduce_autograd, "Autograd", with_keyset=True)


def call_by_name(name: str, given: dict[str, Any]) -> Any:
    out = given.get("out")
    outs = out if isinstance(out, tuple) else () if out is None else (out,)
    if outs and name != "stats" and given.get("dtype") is None:
        given = {**given, "dtype": outs[0].dtype}
    if isinstance(given.get("x"), (list, tuple)):
        made = _lists.call(torch, is_tensor, call_by_name, name, {**given, "out": None})
    else:
        options, arrays = read(name, given, is_tensor)
        made = returned(options, TORCH.reduce(options, arrays))
    if not outs:
        return made
    results = made if isinstance(made, tuple) else (made,)
    if [(t.shape, t.dtype) for t in outs] != [(t.shape, t.dtype) for t in results]:
        raise ValueError("out must have the shape and dtype of each result")
    if any(t.requires_grad for t in results):
        refuse_out(out)
    for target, result in zip(outs, results, strict=True):
        target.copy_(result)
    return outs if isinstance(made, tuple) else outs[0]


def call(function: Any, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    """A call that the extension has matched to its signature, but may not run itself."""
    return call_by_name(function.__name__, given_to(function, args, keywords))


def group(keys: Any, groups: int, *, stream: Any = None) -> Grouping:
    refuse_stream(stream)
    # A graph's types cannot follow a symbolic length. If that outgrows int32, the call raises.
    is_long = not torch.jit.is_tracing() and statically_known_true(keys.numel() >= 2**31)
    indices, offsets = torch.ops.gsum.group.default(keys, groups, torch.int64 if is_long else None)
    return Grouping(groups, offsets, indices)
