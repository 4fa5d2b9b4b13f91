"""What torch.compile traces in place of a reduction. See _compiling.py."""

from typing import Any

import torch

from .. import _operators
from ._framework import is_tensor
from ._operators import call_by_name


@torch.compiler.disable  # type: ignore[untyped-decorator]
def _outside_graph(name: str, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    return getattr(_operators, name)(*args, **keywords)


def _name_of(op: Any) -> Any:
    """torch.compile cannot tell the class of one of gsum's functions."""
    try:
        name = op.__original_fn.name
    except AttributeError:
        return op
    return None if name == "reduce" else name


def compiled(
    name: str,
    positional: tuple[str, ...],
    accepted: tuple[str, ...],
    args: tuple[Any, ...],
    keywords: dict[str, Any],
) -> Any:
    """A call that the operator cannot express breaks the graph."""
    given = {**{role: args[i] for i, role in enumerate(positional[: len(args)])}, **keywords}
    is_matched = len(given) == len(args) + len(keywords) and all(k in accepted for k in given)
    x = given.get("x")
    first = x[0] if isinstance(x, (list, tuple)) and x else x
    has_tensors = is_tensor(first) or (name == "count" and x is None)
    if not is_matched or not has_tensors or given.get("stream") is not None:
        return _outside_graph(name, args, keywords)
    if given.get("op") is not None:
        given["op"] = _name_of(given["op"])
    if isinstance(given.get("ops"), (tuple, list)):
        given["ops"] = [_name_of(op) for op in given["ops"]]
    return call_by_name(name, given)
