"""Finds the reduction for a function that takes it as `op`."""

from typing import Any

from . import _operators
from ._signatures import Operator, Reduction, operator_name

_reduce: Any = _operators.reduce


def reduction_for(
    caller: str, op: Operator, arguments: dict[str, Any]
) -> tuple[Any, dict[str, Any]]:
    """With its keywords. reduce stands for each, but for arguments of its own, such as dot's y."""
    name = operator_name(op, arguments.get("code"))
    function: Any = getattr(_operators, name, None)
    shared = _reduce.__signature__.parameters.keys()
    if not (isinstance(function, Reduction) and arguments.keys() - shared):
        function, arguments = _reduce, {**arguments, "op": name}
    for keyword in arguments:
        if keyword not in function.__signature__.parameters:
            raise TypeError(
                f"gsum.{caller}() got an unexpected keyword argument {keyword!r} for {name}"
            )
    return function, arguments
