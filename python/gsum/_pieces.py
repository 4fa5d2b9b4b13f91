"""Partial states, for data that comes in pieces or lies on several GPUs."""

from typing import Any

from . import _operators
from ._libraries import Blank
from ._signatures import Axis, Operator, operator_name

_NO_DEVICE = -1
_FINISHING = ("out", "initial", "ddof", "values")
_OF_PIECES = ("offsets", "indices", "keys", "groups", "where", "map", "others", "parameters")
_reduce: Any = _operators.reduce


def _refuse(function: str, arguments: dict[str, Any], names: tuple[str, ...], owner: str) -> None:
    for name in names:
        if name in arguments:
            raise TypeError(f"gsum.{function}() takes no {name}: pass it to gsum.{owner}()")


def partial(
    x: Any, axis: Axis = None, *, op: Operator = None, start: int = 0, **arguments: Any
) -> Any:
    """As reduce, but each result is a state for `merge`: a new last axis, of uint8.

    start is for argmin and argmax: the number of each result's elements that lie before this piece.
    """
    _refuse("partial", arguments, _FINISHING, "merge")
    return _reduce._partial(start, x=x, axis=axis, op=op, **arguments)


def merge(states: Any, of: Any, axis: Axis = 0, *, op: Operator = None, **arguments: Any) -> Any:
    """Merges states along an axis, and finishes the results.

    `of` is the dtype of the values that the pieces reduced. op, exact, skipnan and code must be as
    they were for the pieces. It also takes dtype, out, keepdims, initial, ddof, values and stream.
    """
    _refuse("merge", arguments, _OF_PIECES, "partial")
    if not getattr(states, "shape", ()):
        raise TypeError("states must be one array, whose last axis has each state's bytes")
    name = operator_name(op, arguments.get("code"))
    function = getattr(_operators, name, None) if "values" in arguments else None
    if not function:
        function, arguments = _reduce, {**arguments, "op": name}
    values = Blank(tuple(states.shape[:-1]), of, _NO_DEVICE)
    return function._merge(states, x=values, axis=axis, **arguments)
