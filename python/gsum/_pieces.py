"""Partial states, for data that comes in pieces or lies on several GPUs."""

from typing import Any

from ._libraries import Blank, untraced
from ._named import reduction_for
from ._signatures import Axis, Operator, operator_name

_NO_DEVICE = -1
_FINISHING = ("out", "initial", "ddof", "values")
_OF_PIECES = ("offsets", "indices", "keys", "groups", "where", "map", "y", "others", "parameters")


def _refuse(function: str, arguments: dict[str, Any], names: tuple[str, ...], owner: str) -> None:
    for name in names:
        if name in arguments:
            raise TypeError(f"gsum.{function}() takes no {name}: pass it to gsum.{owner}()")


def _reduction(
    function: str, op: Operator, arguments: dict[str, Any]
) -> tuple[Any, dict[str, Any]]:
    if operator_name(op, None) == "stats":
        raise ValueError(f"gsum.{function}() takes one operator: call it for each of the stats")
    if arguments.get("each"):
        raise TypeError(f"gsum.{function}() takes no each: call it for each array")
    return reduction_for(function, op, arguments)


def partial(
    x: Any, axis: Axis = None, *, op: Operator = None, start: int = 0, **arguments: Any
) -> Any:
    """As reduce, but each result is a state for `merge`: a new last axis, of uint8.

    start is for argmin and argmax: the number of each result's elements that lie before this piece.
    """
    _refuse("partial", arguments, _FINISHING, "merge")
    function, arguments = _reduction("partial", op, arguments)
    return untraced("partial", function._partial, start, x=x, axis=axis, **arguments)


def merge(states: Any, of: Any, axis: Axis = 0, *, op: Operator = None, **arguments: Any) -> Any:
    """Merges states along an axis, and finishes the results.

    `of` is the dtype of the values that the pieces reduced. op, exact, skipnan and code must be as
    they were for the pieces. It also takes dtype, out, keepdims, initial, ddof, values and stream.
    """
    _refuse("merge", arguments, _OF_PIECES, "partial")
    if not getattr(states, "shape", ()):
        raise TypeError("states must be one array, whose last axis has each state's bytes")
    function, arguments = _reduction("merge", op, arguments)
    values = Blank(tuple(states.shape[:-1]), of, _NO_DEVICE)
    return untraced("merge", function._merge, states, x=values, axis=axis, **arguments)
