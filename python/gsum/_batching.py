"""A batch of calls as one call, for the vmap of both frameworks."""

from collections.abc import Sequence
from typing import Any

from ._calls import Arrays, Options, result_shape, results_of
from ._elements import Framework
from ._libraries import Blank


def _with_rank(array: Any, ndim: int) -> Any:
    """Adds axes after the batch's, since arrays broadcast from their last."""
    return array.reshape([array.shape[0], *[1] * (ndim - array.ndim), *array.shape[1:]])


def batched(f: Framework, o: Options, a: Arrays, axes: Sequence[int | None]) -> list[Any]:
    """`axes` has the batch's axis in each array, if it has one. It is the first in the results."""
    names = [name for name, axis in zip(Arrays._fields, axes, strict=True) if axis is not None]
    moved = [f.xp.moveaxis(v, axis, 0) for v, axis in zip(a, axes, strict=True) if axis is not None]

    def with_arrays(arrays: Sequence[Any]) -> Arrays:
        return a._replace(**dict(zip(names, arrays, strict=True)))

    # One call has one set of segments, and a map's i would count through the whole batch.
    if o.map is not None or {"offsets", "ends", "indices", "keys"}.intersection(names):
        if moved[0].shape[0] == 0:
            blanks = with_arrays([Blank(tuple(v.shape[1:]), v.dtype) for v in moved])
            shape = (0, *result_shape(o, blanks))
            return [f.full(shape, 0, result.dtype, a.x) for result in results_of(o, blanks)]
        return f.each(lambda item: f.reduce(o, with_arrays(item)), moved)

    size, b = moved[0].shape[0], with_arrays(moved)
    x = b.x if "x" in names else f.broadcast(b.x, (size, *b.x.shape))
    changes = {
        name: _with_rank(getattr(b, name), x.ndim - o.struct)
        for name in names
        if name in ("y", "z", "w", "where")
    }
    o = o._replace(axes=tuple(axis + 1 for axis in o.axes))
    if b.initial is not None:
        shape = result_shape(o, b._replace(x=x))
        initial = _with_rank(b.initial, len(shape)) if "initial" in names else b.initial
        changes["initial"] = f.broadcast(initial, shape)
    return f.reduce(o, b._replace(x=x, **changes))
