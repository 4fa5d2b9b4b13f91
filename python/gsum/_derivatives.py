"""Each operator's derivative, once for both modes and for both frameworks.

A result changes by scale * Σ weight * (an element's change), or by the real part of that. A rule
gives the scale of each result, and a function for the weights. `tangent` evaluates that formula,
and `gradients` its transpose. Both can be differentiated again.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ._calls import Arrays, Options, Result, kind_of
from ._elements import Framework, both, elements_of
from ._types import TYPES, type_number

Spread = Callable[[Any], Any]
_PARTS = {"complex64": "float32", "complex128": "float64"}


def _name(dtype: Any) -> str:
    return TYPES[type_number(dtype)].numpy_name


def _precision(dtype: Any) -> str:
    """The real type with an inexact one's digits. The frameworks cannot add 8-bit floats."""
    name = _name(dtype)
    return "float32" if "float8" in name else _PARTS.get(name, name)


def _same(array: Any) -> Any:
    return array


class Slope(NamedTuple):
    """None stands for 1. `weight` takes values, and what brings a result's number to each."""

    scale: Any = None
    weight: Callable[[Any, Spread], Any] | None = None
    weighs_initial: bool = True  # as one more element; otherwise it is just added


class Point:
    """A call, with all its results, about which one of them is differentiated."""

    def __init__(
        self, f: Framework, o: Options, a: Arrays, results: Sequence[Any], like: Any
    ) -> None:
        self.f, self.xp, self.o, self.a, self.results = f, f.xp, o, a, results
        self.elements, self.like = elements_of(f, o, a, like), like

    @functools.cached_property
    def precision(self) -> str:
        """The real type to calculate in, which holds the inputs and the results."""
        arrays = [v for v in (self.a.x, self.a.y, self.like, *self.results) if v is not None]
        names = {_precision(v.dtype) for v in arrays if kind_of(v.dtype) in "fc"}
        return names.pop() if len(names) == 1 else "float64" if "float64" in names else "float32"

    def wide_type(self, dtype: Any) -> str:
        if kind_of(dtype) != "c":
            return self.precision
        return "complex128" if self.precision == "float64" else "complex64"

    def widened(self, array: Any) -> Any:
        return None if array is None else self.f.cast(array, self.wide_type(array.dtype))

    def unrounded(self, op: str, result: Any) -> Any:
        """A result that was rounded to a narrower type is found again."""
        o, dtype = self.o, self.wide_type(result.dtype)
        if dtype == _name(result.dtype):
            return result
        o = o._replace(op=op, dtype=dtype, exact=False, ddof=o.ddof * (op == "std"), stats=None)
        return self.f.reduce(o, self.a._replace(initial=self.given_initial))[0]

    @functools.cached_property
    def given_initial(self) -> Any:
        return self.widened(self.a.initial)

    @functools.cached_property
    def _inputs(self) -> list[Any]:
        x, y = self.elements.gather(self.widened(self.a.x)), self.a.y
        return [x] if y is None else [x, self.elements.beside(self.widened(y))]

    @functools.cached_property
    def present(self) -> Any:
        present = self.elements.present
        for values in self._inputs if self.o.skipnan else ():
            present = both(present, values == values)
        return present

    def keep(self, values: Any, otherwise: int = 0) -> Any:
        return values if self.present is None else self.xp.where(self.present, values, otherwise)

    @functools.cached_property
    def inputs(self) -> list[Any]:
        """Absent elements are 0 here, so that a NaN among them reaches no derivative."""
        return [self.keep(values) for values in self._inputs]

    def initial(self, result: Any) -> Any:
        if self.o.start is None:
            return self.given_initial
        return self.f.full((), self.o.start, self.wide_type(result.dtype), self.like)

    def real(self, count: Any) -> Any:
        """A count, in a type that holds it and the elements' digits."""
        if not hasattr(count, "dtype"):
            return count
        return self.f.cast(count, "float64" if self.precision == "float64" else "float32")

    def inverse(self, divisor: Any) -> Any:
        """0 for 0, which is where a result has no slope or no elements."""
        if not hasattr(divisor, "dtype"):
            return 1 / divisor if divisor else 0.0
        is_zero = divisor == 0
        return self.xp.where(is_zero, 0, 1 / self.xp.where(is_zero, 1, self.real(divisor)))

    def count(self) -> Any:
        return self.real(self.elements.count(self.present))


def _sum(p: Point, result: Any) -> Slope:
    return Slope(weighs_initial=False)


def _mean(p: Point, result: Any) -> Slope:
    return Slope(p.inverse(p.count()))


def _sumabs(p: Point, result: Any) -> Slope:
    return Slope(None, lambda x, at: p.xp.conj(p.f.sign(x)), False)


def _sumsq(p: Point, result: Any) -> Slope:
    return Slope(2, lambda x, at: p.xp.conj(x), False)


def _dot(p: Point, result: Any) -> Slope:
    return Slope(None, lambda other, at: other, False)


def _over(p: Point, values: Any, divisors: Any) -> Any:
    """This stays in range where an inverse would not. It is 0 for a divisor of 0."""
    return values / p.xp.where(divisors == 0, float("inf"), divisors)


def _norm(p: Point, result: Any) -> Slope:
    norm = p.xp.real(p.unrounded("norm", result))
    return Slope(None, lambda x, at: _over(p, p.xp.conj(x), at(norm)))


def _deviation(p: Point) -> tuple[Any, Callable[[Any, Spread], Any]]:
    """1 / (count - ddof), and each element's distance from its mean."""
    count, mean = p.count(), p.elements.total("mean", p.inputs[0], p.present)
    free = count - p.o.ddof
    if not hasattr(count, "dtype"):
        return 1 / free if free > 0 else float("nan"), lambda x, at: p.xp.conj(x - at(mean))
    mean = p.xp.where(count == 0, 0, mean)
    scale = p.xp.where(count == 0, 0, p.xp.where(free > 0, p.inverse(free), float("nan")))
    return scale, lambda x, at: p.xp.conj(x - at(mean))


def _var(p: Point, result: Any) -> Slope:
    scale, distance = _deviation(p)
    return Slope(2 * scale, distance)


def _std(p: Point, result: Any) -> Slope:
    scale, distance = _deviation(p)
    divisor = p.xp.real(p.unrounded("std", result))
    if hasattr(scale, "dtype"):  # a result with no elements is NaN
        divisor = p.xp.where(scale == 0, 1, divisor)
    return Slope(scale, lambda x, at: _over(p, distance(x, at), at(divisor)))


def _logsumexp(p: Point, result: Any) -> Slope:
    total = p.xp.real(p.unrounded("logsumexp", result))

    def weight(x: Any, at: Spread) -> Any:
        gap = x - at(total)
        return p.xp.exp(p.keep(gap) if x is p.inputs[0] else gap)

    return Slope(None, weight)


def _shared(p: Point, result: Any, measure: Spread) -> tuple[Any, Callable[[Any, Spread], Any]]:
    """The elements that equal an extreme share its slope evenly."""

    def equals(x: Any, at: Spread) -> Any:
        value, extreme = p.f.cast(measure(x), result.dtype), at(result)
        return (value == extreme) | ((value != value) & (extreme != extreme))

    x, initial = p.inputs[0], p.initial(result)
    marks = equals(x, p.elements.spread)
    ties = p.elements.count(both(p.present, marks))
    if initial is not None:
        ties = ties + equals(initial, _same)
    return p.inverse(ties), lambda v, at: marks if v is x else equals(v, at)


def _extreme(op: str, p: Point, result: Any) -> Slope:
    return Slope(*_shared(p, p.unrounded(op, result), _same))


def _absmax(p: Point, result: Any) -> Slope:
    x, initial = p.inputs[0], p.initial(result)
    if kind_of(x.dtype) != "c":
        extreme = p.unrounded("absmax", result)
    else:  # the framework's modulus may differ from gsum's in its last bit
        extreme = p.elements.total("absmax", p.xp.abs(x), p.present)
        if initial is not None:
            extreme = (p.xp.fmax if p.o.skipnan else p.xp.maximum)(extreme, p.xp.abs(initial))
    scale, marks = _shared(p, extreme, p.xp.abs)
    return Slope(scale, lambda x, at: p.xp.where(marks(x, at), p.xp.conj(p.f.sign(x)), 0))


def _value(p: Point, result: Any) -> Slope:
    return Slope(None, lambda x, at: p.elements.chosen(p.results[0]))


def _prod(p: Point, result: Any) -> Slope:
    """The product of the others. Zeros are kept apart, and the second derivative is right too."""
    xp, total, x, initial = p.xp, p.elements.total, p.inputs[0], p.initial(result)
    rest = total("prod", xp.where(x == 0, 1, x), p.present)
    zeros = p.elements.count(both(p.present, x == 0))
    zero = total("sum", xp.where(x == 0, x, 0), p.present)
    if initial is not None:
        rest, zeros = rest * xp.where(initial == 0, 1, initial), zeros + (initial == 0)
        zero = zero + xp.where(initial == 0, initial, 0)

    def weight(v: Any, at: Spread) -> Any:
        others = at(zeros) - p.f.cast(v == 0, p.f.index_type)
        other_zero = xp.where(others == 1, at(zero) - xp.where(v == 0, v, 0), 0)
        return at(rest) / xp.where(v == 0, 1, v) * xp.where(others == 0, 1, other_zero)

    return Slope(None, weight)


class Rule(NamedTuple):
    slope: Callable[[Point, Any], Slope]
    reads_inputs: bool = True
    reads_results: bool = False


RULES = {
    "sum": Rule(_sum, reads_inputs=False),
    "mean": Rule(_mean, reads_inputs=False),
    "sumabs": Rule(_sumabs),
    "sumsq": Rule(_sumsq),
    "dot": Rule(_dot),
    "var": Rule(_var),
    "prod": Rule(_prod, reads_results=True),
    "norm": Rule(_norm, reads_results=True),
    "std": Rule(_std, reads_results=True),
    "logsumexp": Rule(_logsumexp, reads_results=True),
    "min": Rule(functools.partial(_extreme, "min"), reads_results=True),
    "max": Rule(functools.partial(_extreme, "max"), reads_results=True),
    "absmax": Rule(_absmax, reads_results=True),
    "value": Rule(_value, reads_results=True),
}


def rules_for(o: Options, results: Sequence[Result]) -> list[Rule | None]:
    """None for a result that has no derivative."""
    floats = [kind_of(result.dtype) in "fc" for result in results]
    if any(floats) and (o.map is not None or o.code is not None):
        raise TypeError("gsum cannot differentiate a map or code: pass arrays with no gradients")
    return [
        RULES.get(r.op) if is_float else None for r, is_float in zip(results, floats, strict=True)
    ]


def _times(a: Any, b: Any) -> Any:
    return a if b is None else a * b


def _weigh(p: Point, values: Any, weight: Any) -> Any:
    """A mark chooses, so that an infinity elsewhere makes no NaN."""
    is_mark = kind_of(weight.dtype) == "b"
    return p.xp.where(weight, values, 0) if is_mark else values * weight


def _as(p: Point, values: Any, like: Any) -> Any:
    is_cut = kind_of(values.dtype) == "c" and kind_of(like.dtype) != "c"
    return p.f.cast(p.xp.real(values) if is_cut else values, like.dtype)


def _conjugate(p: Point, weight: Any) -> Any:
    return p.xp.conj(weight) if kind_of(weight.dtype) == "c" else weight


def _total_change(p: Point, slope: Slope, result: Any, place: int, change: Any) -> Any:
    """Σ weight * change, for x or y. It has 32 bits or more, since it may yet be scaled down."""
    e, wide = p.elements, p.xp.promote_types(result.dtype, p.xp.float32)
    if slope.weight is None and not p.o.skipnan:  # which needs no array of elements
        options = Options("sum", p.o.axes, p.o.keepdims, _name(wide), groups=p.o.groups)
        return p.f.reduce(options, p.a._replace(x=change, initial=None))[0]
    change = (e.beside if place else e.gather)(p.widened(change))
    if slope.weight:
        change = _weigh(p, change, p.keep(slope.weight(p.inputs[-1 - place], e.spread)))
    return e.total("sum", change, p.present, _name(p.xp.promote_types(change.dtype, wide)))


def tangent(p: Point, rule: Rule, result: Any, changes: Arrays) -> Any:
    """The change of a result. `changes` has None for each array that is constant."""
    slope = rule.slope(p, result)
    terms = [
        _times(_total_change(p, slope, result, place, change), slope.scale)
        for place, change in enumerate(changes[:2])
        if change is not None
    ]
    if changes.initial is not None:
        change = changes.initial
        if slope.weighs_initial and slope.weight:
            change = _times(_weigh(p, change, slope.weight(p.given_initial, _same)), slope.scale)
        terms.append(change)
    return p.f.broadcast(_as(p, functools.reduce(p.xp.add, terms), result), result.shape)


def gradients(p: Point, rule: Rule, result: Any, gradient: Any, wanted: Arrays) -> dict[str, Any]:
    """By the names of the `wanted` arrays. The caller sums over the axes that one broadcasts along.

    Complex ones are conjugated, as in PyTorch. JAX asks only about sums, where that does nothing.
    """
    e, slope, found = p.elements, rule.slope(p, result), {}
    widened = p.widened(gradient)
    scaled = _times(widened, slope.scale)
    if wanted.x or wanted.y:
        spread = e.spread(p.f.cast(scaled, widened.dtype) if slope.weight is None else scaled)
    for place, name in enumerate(("x", "y")):
        if not wanted[place]:
            continue
        if slope.weight:
            weight = slope.weight(p.inputs[-1 - place], e.spread)
            values = p.keep(_weigh(p, spread, _conjugate(p, weight)))
        else:
            mask = p.present if p.o.skipnan else e.mask
            values = spread if mask is None else p.xp.where(mask, spread, 0)
        found[name] = _as(p, e.scatter_beside(values) if place else e.scatter(values), p.a[place])
    if wanted.initial and slope.weighs_initial and slope.weight:
        weight = _conjugate(p, slope.weight(p.given_initial, _same))
        found["initial"] = _as(p, _weigh(p, scaled, weight), p.a.initial)
    elif wanted.initial:
        found["initial"] = gradient
    return found
