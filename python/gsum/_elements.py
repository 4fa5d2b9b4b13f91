"""Which elements go to which result, told in a framework's own operations."""

import functools
import math
from typing import Any, Protocol

from ._calls import Arrays, Options, result_shape


class Framework(Protocol):
    """`xp` is its module of array functions, and the rest is what their names differ in."""

    xp: Any

    @property
    def index_type(self) -> str: ...
    def reduce(self, options: Options, arrays: Arrays) -> list[Any]: ...
    def cast(self, array: Any, dtype: Any) -> Any: ...
    def broadcast(self, array: Any, shape: tuple[int, ...]) -> Any: ...
    def join(self, first: Any, second: Any, axis: int) -> Any: ...
    def sign(self, array: Any) -> Any: ...
    def arange(self, length: int, like: Any) -> Any: ...
    def full(self, shape: tuple[int, ...], value: Any, dtype: Any, like: Any) -> Any: ...
    def take(self, array: Any, indices: Any, axis: int) -> Any: ...
    def unsort(self, values: Any, places: Any) -> Any:
        """The vector v for which v[places] is `values`."""

    def each(self, function: Any, batch: list[Any]) -> list[Any]:
        """Calls it for each item along the arrays' first axis, and stacks its results."""


def both(a: Any, b: Any) -> Any:
    """Of two masks, where None stands for all true."""
    return b if a is None else a if b is None else a & b


class Elements:
    """The elements of a reduction along axes: those of x, as they lie.

    `like` is any array on the call's device. Of x, only `gather` needs more than the shape.
    """

    def __init__(self, f: Framework, o: Options, a: Arrays, like: Any) -> None:
        self.f, self.o, self.a, self.like = f, o, a, like
        self.shape = tuple(a.x.shape)

    @property
    def present(self) -> Any:
        """Broadcasts to the elements. None if all of them count."""
        return self.a.where

    mask = present  # of the elements that `spread` does not already give 0

    def gather(self, x: Any) -> Any:
        """The elements of an array that is shaped as x."""
        return x

    def beside(self, y: Any) -> Any:
        """The elements of another input."""
        return y

    def scatter(self, elements: Any) -> Any:
        """The transpose of `gather`."""
        return self.f.broadcast(elements, self.shape)

    def scatter_beside(self, elements: Any) -> Any:
        """The transpose of `beside`, before any sum over the axes that y broadcasts along."""
        return self.f.broadcast(elements, self.shape)

    def spread(self, results: Any) -> Any:
        """Gives each element its result's value. This broadcasts to the elements."""
        if results.ndim in (0, len(self.shape)):
            return results
        return results.reshape([1 if i in self.o.axes else n for i, n in enumerate(self.shape)])

    def total(self, op: str, elements: Any, where: Any, dtype: str | None = None) -> Any:
        """Reduces them into the results' shape."""
        a, whole = self.a, self.f.broadcast(elements, self.shape)
        grouping = a.indices if self.o.groups is not None else None
        options = Options(op, self.o.axes, self.o.keepdims, dtype, groups=self.o.groups)
        arrays = Arrays(whole, where=where, offsets=a.offsets, indices=grouping, keys=a.keys)
        return self.f.reduce(options, arrays)[0]

    def count(self, where: Any) -> Any:
        """Of each result's elements. It may be one number for all of them."""
        if where is None and not self.a.is_cut:
            count = math.prod([self.shape[axis] for axis in self.o.axes])
            if isinstance(count, int):
                return count
            # PyTorch's compiler would divide by a symbolic size in 32 bits.
            return self.f.full((), count, self.f.index_type, self.like)
        true = self.f.full((), True, "bool", self.like)
        return self.total(
            "count_nonzero", true if where is None else where, None, self.f.index_type
        )

    def chosen(self, places: Any) -> Any:
        """Marks the elements whose places an arg reduction gave."""
        extents = [n if i in self.o.axes else 1 for i, n in enumerate(self.shape)]
        return self.f.arange(math.prod(extents), self.like).reshape(extents) == self.spread(places)


class Owned(Elements):
    """With offsets or keys, each place along the axis has at most one result: its owner."""

    def __init__(self, f: Framework, o: Options, a: Arrays, like: Any) -> None:
        super().__init__(f, o, a, like)
        (self.axis,), self.gathers = o.axes, a.indices is not None and o.groups is None
        self.results = result_shape(o, a)[self.axis]
        if self.gathers:
            self.shape = (
                *self.shape[: self.axis],
                a.indices.shape[0],
                *self.shape[self.axis + 1 :],
            )

    def along(self, vector: Any) -> Any:
        return vector.reshape([*vector.shape, *[1] * (len(self.shape) - self.axis - 1)])

    def whole_numbers(self, array: Any) -> Any:
        return self.f.cast(array, self.f.index_type)

    @functools.cached_property
    def owners(self) -> Any:
        """A place with no owner has the number of results."""
        f, a = self.f, self.a
        if a.keys is not None:
            owners = self.whole_numbers(a.keys)
        else:
            places = f.arange(self.shape[self.axis], self.like)
            offsets = self.whole_numbers(a.offsets) + 0  # a copy, which is contiguous
            owners = self.whole_numbers(f.xp.searchsorted(offsets, places, side="right")) - 1
            if self.o.groups is not None:
                owners = f.unsort(owners, self.whole_numbers(a.indices))
        return f.xp.where((owners < 0) | (owners > self.results), self.results, owners)

    @functools.cached_property
    def used(self) -> Any:
        """Whether each place along the axis goes to a result."""
        return self.owners < self.results

    @functools.cached_property
    def sources(self) -> Any:
        """The indices, with -1 for those that are never looked at, which may be out of range."""
        return self.f.xp.where(self.used, self.whole_numbers(self.a.indices), -1)

    @property
    def present(self) -> Any:
        return both(self.a.where, self.along(self.used))

    def gather(self, x: Any) -> Any:
        if not self.gathers:
            return x
        return self.f.take(x, self.f.xp.clip(self.sources, 0, x.shape[self.axis] - 1), self.axis)

    def scatter(self, elements: Any) -> Any:
        whole = self.scatter_beside(elements)
        if not self.gathers:
            return whole
        options = Options("sum", (self.axis,), groups=self.a.x.shape[self.axis])
        return self.f.reduce(options, Arrays(whole, keys=self.sources))[0]

    def spread(self, results: Any) -> Any:
        row = [1 if i == self.axis else n for i, n in enumerate(results.shape)]
        zeros = self.f.full(tuple(row), 0, results.dtype, self.like)
        padded = self.f.join(results, zeros, self.axis)
        return self.f.take(padded, self.owners, self.axis)

    def places(self) -> Any:
        """Each element's place in the call's own order."""
        return self.along(self.f.arange(self.shape[self.axis], self.like))

    def chosen(self, places: Any) -> Any:
        if not self.gathers:
            return self.places() == self.spread(places)
        # An index may come twice, and then only its first use counts.
        named = both(self.present, self.along(self.sources) == self.spread(places))
        return self.places() == self.spread(self.total("min", self.places(), named))


class Overlapping(Owned):
    """Begins and ends: the elements get an axis for the segments, before x's own."""

    def beside(self, y: Any) -> Any:
        after = len(self.shape) - self.axis
        return y if y.ndim <= after else y.reshape([*y.shape[:-after], 1, *y.shape[-after:]])

    @functools.cached_property
    def inside(self) -> Any:
        begins, ends = self.whole_numbers(self.a.offsets), self.whole_numbers(self.a.ends)
        places = self.f.arange(self.shape[self.axis], self.like)
        return (begins[:, None] <= places) & (places < ends[:, None])

    @functools.cached_property
    def used(self) -> Any:
        return self.inside.any(0)

    @property
    def present(self) -> Any:
        where = self.a.where
        return both(None if where is None else self.beside(where), self.along(self.inside))

    mask = present

    def gather(self, x: Any) -> Any:
        return self.beside(super().gather(x))

    def scatter_beside(self, elements: Any) -> Any:
        return self._reduce("sum", elements, None, None, self.axis)

    def spread(self, results: Any) -> Any:
        cut = self.axis + 1
        return results.reshape([*results.shape[:cut], 1, *results.shape[cut:]])

    def total(self, op: str, elements: Any, where: Any, dtype: str | None = None) -> Any:
        return self._reduce(op, elements, where, dtype, self.axis + 1)

    def _reduce(self, op: str, elements: Any, where: Any, dtype: str | None, axis: int) -> Any:
        shape = (*self.shape[: self.axis], self.results, *self.shape[self.axis :])
        arrays = Arrays(self.f.broadcast(elements, shape), where=where)
        return self.f.reduce(Options(op, (axis,), dtype=dtype), arrays)[0]


def elements_of(f: Framework, o: Options, a: Arrays, like: Any) -> Elements:
    kind = Overlapping if a.ends is not None else Owned if a.is_cut else Elements
    return kind(f, o, a, like)
