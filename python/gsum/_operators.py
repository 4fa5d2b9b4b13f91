"""The public reductions. Operators that take the same arguments share one signature."""

from collections.abc import Callable, Sequence
from types import EllipsisType
from typing import Any, Protocol

from ._axes import Axis
from ._problem import Request
from ._run import Reduction, reduction

Operator = str | Callable[..., Any] | None


class Folding(Protocol):
    def __call__(
        self,
        x: Any,
        axis: Axis = None,
        *,
        dtype: Any = None,
        out: Any = None,
        keepdims: bool = False,
        initial: Any = None,
        exact: bool = False,
        skipnan: bool = False,
        stream: Any = None,
    ) -> Any: ...


class Spreading(Protocol):
    def __call__(
        self,
        x: Any,
        axis: Axis = None,
        *,
        dtype: Any = None,
        out: Any = None,
        keepdims: bool = False,
        ddof: float = 0,
        exact: bool = False,
        skipnan: bool = False,
        stream: Any = None,
    ) -> Any: ...


class Locating(Protocol):
    def __call__(
        self,
        x: Any,
        axis: Axis = None,
        *,
        dtype: Any = None,
        out: Any = None,
        keepdims: bool = False,
        values: bool = False,
        exact: bool = False,
        skipnan: bool = False,
        stream: Any = None,
    ) -> Any: ...


def _named(gather: Callable[..., Request], name: str, doc: str) -> Reduction:
    gather.__name__ = gather.__qualname__ = name
    gather.__doc__ = doc
    return Reduction(gather)


def _folding(name: str, doc: str, pair: bool = False) -> Folding:
    def gather(
        x: Any,
        axis: Axis = None,
        *,
        dtype: Any = None,
        out: Any = None,
        keepdims: bool = False,
        initial: Any = None,
        exact: bool = False,
        skipnan: bool = False,
        stream: Any = None,
    ) -> Request:
        common = name, x, axis, dtype, out, keepdims, stream, exact, skipnan
        return Request(*common, initial, pair=pair)

    return _named(gather, name, doc)


def _spreading(name: str, doc: str, pair: bool = False) -> Spreading:
    def gather(
        x: Any,
        axis: Axis = None,
        *,
        dtype: Any = None,
        out: Any = None,
        keepdims: bool = False,
        ddof: float = 0,
        exact: bool = False,
        skipnan: bool = False,
        stream: Any = None,
    ) -> Request:
        common = name, x, axis, dtype, out, keepdims, stream, exact, skipnan
        return Request(*common, ddof=ddof, pair=pair)

    return _named(gather, name, doc)


def _locating(name: str, doc: str) -> Locating:
    def gather(
        x: Any,
        axis: Axis = None,
        *,
        dtype: Any = None,
        out: Any = None,
        keepdims: bool = False,
        values: bool = False,
        exact: bool = False,
        skipnan: bool = False,
        stream: Any = None,
    ) -> Request:
        common = name, x, axis, dtype, out, keepdims, stream, exact, skipnan
        return Request(*common, pair=bool(values))

    return _named(gather, name, doc + " With values=True, gives (indices, values).")


sum = _folding("sum", "The sum. Integers are summed in 64 bits; exact=True rounds floats once.")
prod = _folding("prod", "The product. Integers are multiplied in 64 bits.")
min = _folding("min", "The least element.")
max = _folding("max", "The greatest element.")
minmax = _folding("minmax", "(min, max), in one pass.", pair=True)
any = _folding("any", "Whether any element is nonzero.")
all = _folding("all", "Whether every element is nonzero.")
count_nonzero = _folding("count_nonzero", "The number of nonzero elements.")
bitwise_and = _folding("bitwise_and", "The bits that are set in every element.")
bitwise_or = _folding("bitwise_or", "The bits that are set in any element.")
bitwise_xor = _folding("bitwise_xor", "The bits that are set in an odd number of elements.")
sumabs = _folding("sumabs", "The sum of |x|.")
sumsq = _folding("sumsq", "The sum of |x|^2.")
logsumexp = _folding("logsumexp", "log(sum(exp(x))), with no overflow on the way.")
var = _spreading("var", "The variance, dividing by the count minus ddof.")
std = _spreading("std", "The standard deviation, dividing by the count minus ddof.")
meanvar = _spreading("meanvar", "(mean, var), in one pass.", pair=True)
argmin = _locating("argmin", "The row-major index of the first least element, or first NaN.")
argmax = _locating("argmax", "The row-major index of the first greatest element, or first NaN.")


@reduction
def mean(
    x: Any,
    axis: Axis = None,
    *,
    dtype: Any = None,
    out: Any = None,
    keepdims: bool = False,
    exact: bool = False,
    skipnan: bool = False,
    stream: Any = None,
) -> Request:
    """The arithmetic mean."""
    return Request("mean", x, axis, dtype, out, keepdims, stream, exact, skipnan)


@reduction
def norm(
    x: Any,
    *,
    axis: Axis = None,
    dtype: Any = None,
    out: Any = None,
    keepdims: bool = False,
    initial: Any = None,
    exact: bool = False,
    skipnan: bool = False,
    stream: Any = None,
) -> Request:
    """The Euclidean norm, with no overflow or underflow on the way.

    axis is a keyword, since NumPy's second argument is the norm's order.
    """
    return Request("norm", x, axis, dtype, out, keepdims, stream, exact, skipnan, initial)


@reduction
def dot(
    x: Any,
    y: Any,
    axis: Axis | EllipsisType = ...,
    *,
    dtype: Any = None,
    out: Any = None,
    keepdims: bool = False,
    initial: Any = None,
    exact: bool = False,
    skipnan: bool = False,
    stream: Any = None,
) -> Request:
    """The sum of x * y, with no conjugate. y broadcasts to x's shape.

    It is never a matrix product, so axis must be given, if only as None, unless x is a vector.
    """
    stated = None if isinstance(axis, EllipsisType) else axis
    common = x, stated, dtype, out, keepdims, stream, exact, skipnan
    return Request("dot", *common, initial, others=(y,), only_vectors=axis is ...)


def operator_name(op: Operator, code: str | None) -> str:
    if op is None or op is reduce:
        return "sum" if code is None else "custom"
    if isinstance(op, Reduction):
        return op.gather.__name__
    if not isinstance(op, str) or not op.isidentifier():
        raise ValueError(f"op must be one of gsum's reductions or its name, not {op!r}")
    return op


@reduction
def reduce(
    x: Any,
    axis: Axis = None,
    *,
    op: Operator = None,
    map: str | None = None,
    code: str | None = None,
    others: Sequence[Any] = (),
    parameters: Sequence[Any] = (),
    map_dtype: Any = None,
    accumulator_bytes: int = 0,
    struct: bool = False,
    result_fields: int | None = None,
    dtype: Any = None,
    out: Any = None,
    keepdims: bool = False,
    initial: Any = None,
    ddof: float = 0,
    exact: bool = False,
    skipnan: bool = False,
    stream: Any = None,
) -> Request:
    """Reduces with your own CUDA C++, which runs with the program's rights.

    op: a function of gsum, or its name. By default it is "custom", the identity, combine and
        finish in `code`, if that is given, and otherwise the sum.
    map: an expression of x, the `others` y, z and w, the index i, and the `parameters` p0 to p7.
    map_dtype: the type of the map's value, for a built-in operator.
    accumulator_bytes: the size of what identity() gives, unless that is the result.
    struct: the last axis of x holds the fields of one `Input`, which `code` defines.
    result_fields: each result is a struct of so many `dtype` values, along a new last axis.
    """
    op = operator_name(op, code)
    if not isinstance(others, Sequence) or not isinstance(parameters, Sequence):
        raise TypeError("others and parameters must be tuples or lists")
    pair = op in ("minmax", "meanvar")
    common = op, x, axis, dtype, out, keepdims, stream, exact, skipnan, initial, ddof, pair
    return Request(
        *common, others, parameters, map, code, map_dtype, accumulator_bytes, struct, result_fields
    )
