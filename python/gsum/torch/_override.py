"""Puts gsum's kernels in the place of PyTorch's own, and keeps those for what gsum leaves."""

import warnings
from collections import Counter
from collections.abc import Callable
from functools import partial, wraps
from typing import Any

import torch

from .._libraries import library_of
from ._dense import REDUCTIONS
from ._framework import directly, uncompiled
from ._ragged import RAGGED, total_norm

DISPATCH_KEY = "CUDA"
MIN_ELEMENTS = 1 << 18

_PYTORCHS_TOTAL_NORM = torch.nn.utils.get_total_norm

_library: Any = None
_current: "Override | None" = None


class Override:
    """What `enable` gives. As a context manager, it ends by restoring what there was before.

    `served` and `declined` count, by operator, the calls that ran gsum's kernels and PyTorch's.
    """

    def __init__(self, min_elements: int, before: "Override | None") -> None:
        self.min_elements, self._before = min_elements, before
        self.served: Counter[str] = Counter()
        self.declined: Counter[str] = Counter()

    def __enter__(self) -> "Override":
        return self

    def __exit__(self, *error: object) -> None:
        _install(self._before)


def _dense(
    dtypes: Any, function: Callable[..., Any], least: int, x: Any, *args: Any, **keywords: Any
) -> Any:
    """gsum is the faster where it can load whole vectors."""
    if x.numel() < least or x.dtype not in dtypes or 1 not in x.stride() or x.has_names():
        return None
    return function(x, *args, **keywords) if x.numel() else None


def _attempt(
    override: Override, name: str, function: Callable[..., Any], args: Any, keywords: dict[str, Any]
) -> Any:
    """Gives None if the call is left to PyTorch."""
    try:
        result = directly(function, override.min_elements, *args, **keywords)
    except (TypeError, ValueError, IndexError):  # nothing is written yet, and PyTorch will say why
        result = None
    (override.declined if result is None else override.served)[name] += 1
    return result


def _kernel(override: Override, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    original = torch.library.get_kernel(f"aten::{name}", DISPATCH_KEY).call_boxed

    @uncompiled
    def kernel(keyset: Any, /, *args: Any, **keywords: Any) -> Any:
        result = _attempt(override, name, function, args, keywords)
        return original(keyset, *args, **keywords) if result is None else result

    return kernel


def _total_norm(override: Override) -> Callable[..., Any]:
    """It is no operator, but most of its time goes on a tensor for each norm, which gsum saves."""
    library: Any = library_of(torch.empty(0, device="meta"))

    @wraps(_PYTORCHS_TOTAL_NORM)
    def get_total_norm(tensors: Any, *args: Any, **keywords: Any) -> Any:
        if torch.compiler.is_compiling() or not library.is_eager():
            return _PYTORCHS_TOTAL_NORM(tensors, *args, **keywords)
        tensors = [tensors] if isinstance(tensors, torch.Tensor) else list(tensors)
        result = _attempt(override, "get_total_norm", total_norm, (tensors, *args), keywords)
        return _PYTORCHS_TOTAL_NORM(tensors, *args, **keywords) if result is None else result

    return get_total_norm


def _install(override: Override | None) -> None:
    global _library, _current
    if _library:
        _library._destroy()
    _library, _current = override and torch.library.Library("aten", "IMPL"), override
    function = _total_norm(override) if override else _PYTORCHS_TOTAL_NORM
    torch.nn.utils.get_total_norm = torch.nn.utils.clip_grad._get_total_norm = function
    if not override:
        return
    attempts = dict(RAGGED)
    for names, dtypes, function in REDUCTIONS:
        attempts |= dict.fromkeys(names.split(), partial(_dense, dtypes, function))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
        for name, attempt in attempts.items():
            _library.impl(name, _kernel(override, name, attempt), DISPATCH_KEY, with_keyset=True)


def enable(*, min_elements: int = MIN_ELEMENTS) -> Override:
    """Makes PyTorch's own reductions on CUDA run gsum's kernels, in every thread.

    It lasts until `disable`, or until the end of a `with` block. Tensors of under min_elements
    stay with PyTorch, unless its result would change from run to run.
    """
    if not isinstance(min_elements, int | float) or isinstance(min_elements, bool):
        raise TypeError(f"min_elements must be a number, not {min_elements!r}")
    if not min_elements >= 0:
        raise ValueError(f"min_elements must be 0 or more, not {min_elements}")
    override = Override(min_elements, _current)
    _install(override)
    return override


def disable() -> None:
    """Gives PyTorch its own kernels back."""
    _install(None)
