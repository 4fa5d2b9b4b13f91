"""Puts a call into autograd's graph, in both modes."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch._functorch.utils import enable_single_level_autograd_function
from torch.autograd import forward_ad

from .. import _derivatives
from .._calls import Arrays, Options, given_to, read, result_shape, results_of
from .._libraries import Blank
from ._framework import TORCH, dtype_of, is_tensor, refuse_out

_OWN = 2  # the arguments of Differentiated that come before the arrays
_CONSTANTS = frozenset((int, float, bool, type(None), torch.dtype))
_MOST_KNOWN = 1024


def _unpack(t: Any) -> Any:
    """Its value and its tangent. A compiled graph enters PyTorch's one level, 0, unannounced."""
    may_be_dual = (t.is_floating_point() or t.is_complex()) and not t.is_inference()
    return forward_ad.unpack_dual(t, level=0) if may_be_dual else (t, None)


class Derivation:
    """How a call is differentiated, whatever its sizes."""

    def __init__(self, options: Options, arrays: Arrays) -> None:
        results = results_of(options, arrays)
        self.options, self.rules = options, _derivatives.rules_for(options, results)
        self.dtype, self.result_dtypes = arrays.x.dtype, [dtype_of(r.dtype) for r in results]
        self.constants = [place for place, rule in enumerate(self.rules) if not rule]
        # What is not saved may be freed, or changed in place.
        self.saves_x = options.skipnan or any(rule and rule.reads_inputs for rule in self.rules)
        self.saves_results = any(rule and rule.reads_results for rule in self.rules)

    def point(self, ctx: Any, saved: Sequence[Any], like: Any) -> _derivatives.Point:
        count = len(saved) - len(self.rules) * self.saves_results
        x = saved[0] if self.saves_x else Blank(ctx.shape, self.dtype)
        arrays, results = Arrays(x, *saved[1:count]), saved[count:]
        if not results:
            shape = result_shape(self.options, arrays)
            results = [Blank(shape, dtype) for dtype in self.result_dtypes]
        return _derivatives.Point(TORCH, self.options, arrays, results, like)


class Differentiated(torch.autograd.function._SingleLevelFunction):  # type: ignore[misc]
    """It serves one level of torch.func's transforms, as a built-in operator's derivative does."""

    @staticmethod
    def forward(ctx: Any, run: Callable[[], Any], how: Derivation, *arrays: Any) -> Any:
        returned = run()
        results = returned if isinstance(returned, tuple) else (returned,)
        ctx.how, ctx.shape = how, arrays[0].shape
        saved = arrays if how.saves_x else (None, *arrays[1:])
        if how.saves_results:
            saved += results
        ctx.save_for_backward(*saved)
        ctx.save_for_forward(*saved)
        if len(arrays) + len(results) > 2:
            ctx.set_materialize_grads(False)
        if how.constants:
            ctx.mark_non_differentiable(*[results[place] for place in how.constants])
        return returned

    @staticmethod
    def backward(ctx: Any, *gradients: Any) -> tuple[Any, ...]:
        needs, point = ctx.needs_input_grad[_OWN:], None
        sums: dict[str, Any] = {}
        for place, (rule, gradient) in enumerate(zip(ctx.how.rules, gradients, strict=True)):
            if rule is None or gradient is None:
                continue
            point = point or ctx.how.point(ctx, ctx.saved_tensors, gradient)
            result = point.results[place]
            for name, v in _derivatives.gradients(
                point, rule, result, gradient, Arrays(*needs)
            ).items():
                sums[name] = sums[name] + v if name in sums else v
        return (None,) * _OWN + tuple(map(sums.get, Arrays._fields[: len(needs)]))

    @staticmethod
    def jvp(ctx: Any, *tangents: Any) -> Any:
        changes = Arrays(*tangents[_OWN:])
        like = next(change for change in changes if change is not None)
        # An outer level must see this calculation, and this level must not.
        with forward_ad._set_fwd_grad_enabled(True):
            saved = [t if t is None else _unpack(t)[0] for t in ctx.saved_tensors]
            point = ctx.how.point(ctx, saved, like)
            return tuple(
                rule and _derivatives.tangent(point, rule, result, changes).contiguous()
                for rule, result in zip(ctx.how.rules, point.results, strict=True)
            )


def differentiate(below: Callable[[], list[Any]], options: Options, arrays: Arrays) -> list[Any]:
    """The operator's kernel for autograd. `below` runs the rest of the dispatch."""
    backward, forward = torch.is_grad_enabled(), forward_ad._is_fwd_grad_enabled()
    tensors = [array for array in arrays if array is not None]
    if not (backward and any(t.requires_grad for t in tensors)) and not (
        forward and any(_unpack(t)[1] is not None for t in tensors)
    ):
        return below()

    def run() -> tuple[Any, ...]:
        # apply has switched both off, but an outer transform needs them.
        with torch.set_grad_enabled(backward), forward_ad._set_fwd_grad_enabled(forward):
            return tuple(below())

    with enable_single_level_autograd_function():
        return list(Differentiated.apply(run, Derivation(options, arrays), *arrays))


_apply = Differentiated.apply
# By a call's arguments, apart from their sizes: its derivation, and the places of its arrays.
_known: dict[tuple[Any, ...], tuple[Derivation, list[int]]] = {}


def _remember(key: tuple[Any, ...], values: tuple[Any, ...], how: Derivation, a: Arrays) -> None:
    tensors = {id(value): place for place, value in enumerate(values) if is_tensor(value)}
    is_plain = len(tensors) + sum(type(value) in _CONSTANTS for value in values) == len(values)
    is_each_used = sorted(id(v) for v in a if v is not None) == sorted(tensors)
    if is_plain and is_each_used and len(_known) < _MOST_KNOWN:
        count = max(role for role, array in enumerate(a) if array is not None) + 1
        _known[key] = how, [tensors.get(id(array), -1) for array in a[:count]]


def with_gradient(function: Any, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    """An eager call whose x needs a gradient. It has no need of the dispatcher."""
    run, values = partial(function, *args, **keywords), (*args, *keywords.values(), None)
    kinds = [
        v if type(v) in _CONSTANTS else (v.dtype, v.ndim) if isinstance(v, torch.Tensor) else ...
        for v in values
    ]
    key = function, *keywords, *kinds
    if known := _known.get(key):
        return _apply(run, known[0], *[values[place] for place in known[1]])
    refuse_out(keywords.get("out"))
    options, arrays = read(function.__name__, given_to(function, args, keywords), is_tensor)
    how = Derivation(options, arrays)
    _remember(key, values, how, arrays)
    return _apply(run, how, *arrays)
