"""The class of the public reductions, and the signatures that they share."""

import inspect
from collections.abc import Callable, Sequence
from types import EllipsisType
from typing import Any, TypeVar, cast

from . import _core

Axis = int | Sequence[int] | None
Operator = str | Callable[..., Any] | None
Function = TypeVar("Function", bound=Callable[..., Any])


class Reduction(_core.Reduction):
    """The extension takes the names of a signature's arguments, and knows their defaults."""

    def __init__(self, model: Callable[..., Any], name: str, doc: str | None) -> None:
        self.__name__ = self.__qualname__ = name
        self.__doc__, self.__module__ = doc, "gsum"
        self.__annotations__ = model.__annotations__
        self.__signature__ = inspect.signature(model)
        arguments = self.__signature__.parameters
        positional = [a for a in arguments.values() if a.kind is not a.KEYWORD_ONLY]
        required = [a for a in positional if a.default is a.empty]
        op = -1 if "op" in arguments else _core.find_operator(name)
        super().__init__(op, tuple(arguments), len(positional), len(required))

    def __repr__(self) -> str:
        return f"<function gsum.{self.__name__}>"

    def __reduce__(self) -> str:
        return self.__name__

    def __get__(self, instance: object, owner: object = None) -> "Reduction":
        """Makes help() take it for a function, and show its signature."""
        return self


def reduction(model: Function, name: str, doc: str | None = None) -> Function:
    """The operator that libgsum knows by this name, with the model's signature."""
    return cast(Function, Reduction(model, name, doc or model.__doc__))


def operator_name(op: Operator, code: str | None) -> str:
    if op is None or (isinstance(op, Reduction) and op.__name__ == "reduce"):
        return "sum" if code is None else "custom"
    if isinstance(op, Reduction):
        return op.__name__
    if not isinstance(op, str) or not op.isidentifier():
        raise ValueError(f"op must be one of gsum's reductions or its name, not {op!r}")
    return op


# fmt: off
def folding(
    x: Any, axis: Axis = None, *, dtype: Any = None, out: Any = None, keepdims: bool = False,
    initial: Any = None, exact: bool = False, skipnan: bool = False, stream: Any = None,
    offsets: Any = None, indices: Any = None, keys: Any = None, groups: int | None = None,
    where: Any = None, each: bool = False,
) -> Any: ...


def spreading(
    x: Any, axis: Axis = None, *, dtype: Any = None, out: Any = None, keepdims: bool = False,
    ddof: float = 0, exact: bool = False, skipnan: bool = False, stream: Any = None,
    offsets: Any = None, indices: Any = None, keys: Any = None, groups: int | None = None,
    where: Any = None, each: bool = False,
) -> Any: ...


def locating(
    x: Any, axis: Axis = None, *, dtype: Any = None, out: Any = None, keepdims: bool = False,
    values: bool = False, exact: bool = False, skipnan: bool = False, stream: Any = None,
    offsets: Any = None, indices: Any = None, keys: Any = None, groups: int | None = None,
    where: Any = None, each: bool = False,
) -> Any: ...


def mean(
    x: Any, axis: Axis = None, *, dtype: Any = None, out: Any = None, keepdims: bool = False,
    exact: bool = False, skipnan: bool = False, stream: Any = None,
    offsets: Any = None, indices: Any = None, keys: Any = None, groups: int | None = None,
    where: Any = None, each: bool = False,
) -> Any:
    """The arithmetic mean."""


def count(
    x: Any = None, axis: Axis = None, *, dtype: Any = None, out: Any = None, keepdims: bool = False,
    initial: Any = None, exact: bool = False, skipnan: bool = False, stream: Any = None,
    offsets: Any = None, indices: Any = None, keys: Any = None, groups: int | None = None,
    where: Any = None, each: bool = False,
) -> Any:
    """The number of elements that are present. With keys it needs no x, and is NumPy's bincount."""


def norm(
    x: Any, *, axis: Axis = None, dtype: Any = None, out: Any = None, keepdims: bool = False,
    initial: Any = None, exact: bool = False, skipnan: bool = False, stream: Any = None,
    offsets: Any = None, indices: Any = None, keys: Any = None, groups: int | None = None,
    where: Any = None, each: bool = False,
) -> Any:
    """The Euclidean norm, with no overflow or underflow on the way.

    axis is a keyword, since NumPy's second argument is the norm's order.
    """


def dot(
    x: Any, y: Any, axis: Axis | EllipsisType = ..., *, dtype: Any = None, out: Any = None,
    keepdims: bool = False, initial: Any = None, exact: bool = False, skipnan: bool = False,
    stream: Any = None, offsets: Any = None, indices: Any = None, keys: Any = None,
    groups: int | None = None, where: Any = None, each: bool = False,
) -> Any:
    """The sum of x * y, with no conjugate. y broadcasts to x's shape.

    It is never a matrix product, so axis must be given, if only as None, unless x is a vector.
    """


def stats(
    x: Any, ops: Sequence[Operator], axis: Axis = None, *, dtype: Any = None, out: Any = None,
    keepdims: bool = False, ddof: float = 0, exact: bool = False, skipnan: bool = False,
    stream: Any = None, offsets: Any = None, indices: Any = None, keys: Any = None,
    groups: int | None = None, where: Any = None, each: bool = False,
) -> Any:
    """A tuple with the result of each of `ops`, such as ["min", "var"], from one pass over x.

    dtype is for every result but indices, counts and truths.
    """


def reduce(
    x: Any, axis: Axis = None, *, op: Operator = None, map: str | None = None,
    code: str | None = None, others: Sequence[Any] = (), parameters: Sequence[Any] = (),
    map_dtype: Any = None, accumulator_bytes: int = 0, struct: bool = False,
    result_fields: int | None = None, dtype: Any = None, out: Any = None, keepdims: bool = False,
    initial: Any = None, ddof: float = 0, exact: bool = False, skipnan: bool = False,
    stream: Any = None, offsets: Any = None, indices: Any = None, keys: Any = None,
    groups: int | None = None, where: Any = None, each: bool = False,
) -> Any:
    """Reduces with your own CUDA C++, which runs with the program's rights.

    op: a function of gsum, or its name. By default it is "custom", the identity, combine and
        finish in `code`, if that is given, and otherwise the sum.
    map: an expression of x, the `others` y, z and w, the index i, and the `parameters` p0 to p7.
    map_dtype: the type of the map's value, for a built-in operator.
    accumulator_bytes: the size of what identity() gives, unless that is the result.
    struct: the last axis of x holds the fields of one `Input`, which `code` defines.
    result_fields: each result is a struct of so many `dtype` values, along a new last axis.
    """
