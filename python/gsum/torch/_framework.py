"""PyTorch, as the shared rules for derivatives and batches see it."""

from collections.abc import Callable
from typing import Any

import torch

from .._calls import Arrays, Options
from .._libraries import direct

ARRAYS = len(Arrays._fields)


def dtype_of(dtype: Any) -> Any:
    return getattr(torch, dtype) if isinstance(dtype, str) else dtype


def is_tensor(value: Any) -> bool:
    return isinstance(value, torch.Tensor)


def refuse_out(out: Any) -> None:
    if out is not None:
        raise TypeError("a call that needs gradients takes no out: use the returned tensor")


def uncompiled(kernel: Callable[..., Any]) -> Callable[..., Any]:
    """Keeps torch.compile out of a kernel that runs between its graphs, at no cost to a call."""
    frames = torch._C._dynamo.eval_frame
    skip = frames._FrameAction.SKIP
    frames.set_code_exec_strategy(kernel.__code__, frames._FrameExecStrategy(skip, skip))
    return kernel


def directly(function: Callable[..., Any], /, *args: Any, **keywords: Any) -> Any:
    """For kernels: autograd and any tracer have seen the call already."""
    is_grad_enabled = torch.is_grad_enabled()
    torch._C._set_grad_enabled(False)
    try:
        with direct:
            return function(*args, **keywords)
    finally:
        torch._C._set_grad_enabled(is_grad_enabled)


def pack(o: Options, a: Arrays) -> tuple[Any, ...]:
    """The operator's arguments."""
    return *a, *o


def unpack(args: tuple[Any, ...]) -> tuple[Options, Arrays]:
    """The dispatcher gives lists for tuples, and leaves out the defaults at the end."""
    options: list[Any] = [tuple(v) if isinstance(v, list) else v for v in args[ARRAYS:]]
    return Options(*options), Arrays(*args[:ARRAYS])


class Torch:
    xp, index_type = torch, "int64"

    def reduce(self, options: Options, arrays: Arrays) -> list[Any]:
        return list(torch.ops.gsum.reduce.default(*pack(options, arrays)))

    def cast(self, array: Any, dtype: Any) -> Any:
        return array.to(dtype_of(dtype))

    def broadcast(self, array: Any, shape: tuple[int, ...]) -> Any:
        return array.expand(shape)  # autograd's own vmap knows neither broadcast_to nor concatenate

    def join(self, first: Any, second: Any, axis: int) -> Any:
        return torch.cat([first, second], axis)

    def sign(self, array: Any) -> Any:
        return array.sgn()

    def arange(self, length: int, like: Any) -> Any:
        return torch.arange(length, device=like.device)

    def full(self, shape: tuple[int, ...], value: Any, dtype: Any, like: Any) -> Any:
        return torch.full(shape, value, dtype=dtype_of(dtype), device=like.device)

    def take(self, array: Any, indices: Any, axis: int) -> Any:
        return array.index_select(axis, indices)

    def unsort(self, values: Any, places: Any) -> Any:
        return values.scatter(0, places, values)

    def each(self, function: Any, batch: list[Any]) -> list[Any]:
        results = [function([array[i] for array in batch]) for i in range(batch[0].shape[0])]
        return [torch.stack(column) for column in zip(*results, strict=True)]


TORCH = Torch()
