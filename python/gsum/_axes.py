"""A problem's axes, and how an array with too many of them is given fewer."""

import itertools
import operator
from collections.abc import Sequence
from typing import NamedTuple

Axis = int | Sequence[int] | None

MOST_DIMENSIONS = 8


class Dimension(NamedTuple):
    extent: int
    reduced: bool
    strides: tuple[int, ...]  # one for each array


def reduced_axes(axis: Axis, ndim: int) -> tuple[int, ...]:
    if axis is None:
        return tuple(range(ndim))
    given = [operator.index(a) for a in (axis if isinstance(axis, Sequence) else (axis,))]
    if ndim == 0 and given in ([0], [-1]):  # as in NumPy and PyTorch
        return ()
    for a in given:
        if not -ndim <= a < ndim:
            raise ValueError(f"axis {a} is out of range for an array of {ndim} dimensions")
    axes = tuple(sorted(a % ndim for a in given))
    if len(set(axes)) < len(axes):
        raise ValueError(f"axis={axis} repeats an axis")
    return axes


def _continues(outer: Dimension, inner: Dimension) -> bool:
    strides = zip(outer.strides, inner.strides, strict=True)
    return outer.reduced == inner.reduced and all(a == b * inner.extent for a, b in strides)


def merged(dimensions: list[Dimension]) -> list[Dimension]:
    """Joins any two that step through every array as one would."""
    left = [d for d in dimensions if d.extent != 1]
    for (i, outer), (j, inner) in itertools.permutations(enumerate(left), 2):
        if _continues(outer, inner):
            left[j] = inner._replace(extent=outer.extent * inner.extent)
            return merged(left[:i] + left[i + 1 :])
    if len(left) > MOST_DIMENSIONS:
        raise ValueError(
            f"this call has {len(left)} dimensions that cannot be merged, and the limit is "
            f"{MOST_DIMENSIONS}: make x contiguous, with the axes to reduce side by side"
        )
    return left
