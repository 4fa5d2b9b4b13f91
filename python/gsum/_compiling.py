"""Lets torch.compile trace gsum's functions, although gsum may never have imported PyTorch.

It cannot look into C. But where a callable has the two attributes that `_offer` sets, it traces the
function that they name, and that can import gsum.torch.
"""

from collections.abc import Callable
from typing import Any

from ._signatures import Function, reduction


def _offer(function: Function, stand_in: Callable[..., Any]) -> Function:
    vars(function).update(__script_if_tracing_wrapper=True, __original_fn=stand_in)
    return function


def traceable(function: Function) -> Function:
    """torch.compile takes the function of this name from gsum.torch."""
    name = function.__name__

    def stand_in(*args: Any, **keywords: Any) -> Any:
        import gsum.torch

        return getattr(gsum.torch, name)(*args, **keywords)

    return _offer(function, stand_in)


def traceable_reduction(model: Function, name: str, doc: str | None = None) -> Function:
    function: Any = reduction(model, name, doc)
    positional = function.positional = tuple(function.__signature__.parameters)[
        : model.__code__.co_argcount
    ]
    accepted = tuple(function.__signature__.parameters)

    def stand_in(*args: Any, **keywords: Any) -> Any:
        from gsum.torch._dynamo import compiled

        return compiled(name, positional, accepted, args, keywords)

    vars(stand_in).update(name=name)  # which, unlike __name__, is checked before code is reused
    return _offer(function, stand_in)  # type: ignore[no-any-return]
