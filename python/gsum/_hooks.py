"""What the extension asks of Python, by these names, in the course of a call.

Types and operators go by their numbers in gsum.h.
"""

import functools
from collections.abc import Sequence as Sequence
from typing import Any, NoReturn

from . import _core
from ._array import LEGACY_STREAM
from ._libraries import Diverted as Diverted
from ._libraries import Grouping as Grouping
from ._libraries import direct, not_on_gpu, refuse_parameter
from ._libraries import libraries as libraries
from ._libraries import library_of as library_of
from ._signatures import Operator, operator_name
from ._types import BY_TYPESTR, NUMBERS, TYPES, Parameter
from ._types import type_number as type_number

TYPESTRS = {typestr: NUMBERS[t] for typestr, t in BY_TYPESTR.items()}
_DLPACK_ON_GPU = (2, 13)  # device memory and managed memory
_SIGNS_OF_ARRAYS = ("__array__", "__dlpack_device__", "__cuda_array_interface__")
# What libgsum calls things, and what Python's callers do.
_WORDS = {
    "map_type (map_dtype in Python)": "map_dtype",
    "in text, of=min,max": "call gsum.stats",
    "extras.index_offset": "start",
    "index_offset": "start",
    "result_type": "dtype",
    "result overlaps": "out overlaps",
}
_find_operator = functools.cache(_core.find_operator)


def operator_number(op: Operator, code: str | None) -> int:
    return _find_operator(operator_name(op, code))


def with_gradient(function: Any, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    """Its first use puts the function that it calls in its place."""
    from .torch._autograd import with_gradient

    globals()["with_gradient"] = with_gradient
    return with_gradient(function, args, keywords)


def reworded(message: str) -> str:
    for word, ours in _WORDS.items():
        message = message.replace(word, ours)
    return message


def type_name(number: int) -> str:
    return TYPES[number].numpy_name


def is_on_gpu(value: Any) -> bool:
    """Tells an array on the GPU from a number, which may be a host array of no dimensions."""
    if isinstance(value, int | float):
        return False
    if library_of(value).holds(value):
        return True
    if hasattr(value, "__dlpack_device__"):
        return value.__dlpack_device__()[0] in _DLPACK_ON_GPU
    return hasattr(value, "__cuda_array_interface__")


def pack_initial(value: Any, number: int, fields: int) -> bytes:
    pack = TYPES[number].pack
    if fields and len(value) != fields:
        raise ValueError(f"initial has {len(value)} values, and a result has {fields}")
    return b"".join(map(pack, value)) if fields else pack(value)


def pack_parameter(value: Any) -> tuple[int, bytes]:
    if hasattr(value, "dtype") and not direct.depth and library_of(value).is_traced(value):
        refuse_parameter()
    number = type_number(value.dtype if hasattr(value, "dtype") else value.__class__)
    return number, TYPES[number].pack(value.value if isinstance(value, Parameter) else value)


def stream_handle(stream: Any) -> int:
    if protocol := getattr(stream, "__cuda_stream__", None):
        stream = (protocol() if callable(protocol) else protocol)[1]
    handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if not isinstance(handle, int) or isinstance(handle, bool) or handle < 0:
        raise TypeError(f"stream must be a CUDA stream or its handle, not {stream!r}")
    return handle or LEGACY_STREAM


def export_dlpack(array: Any, stream: int) -> object:
    """The producer makes the array ready on `stream`."""
    if not hasattr(array, "__dlpack_device__") or not is_on_gpu(array):
        refuse_host_array(array)
    try:
        return array.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:  # a producer from before DLPack 1
        return array.__dlpack__(stream=stream)


def _described(value: object) -> str:
    name = type(value).__name__
    if isinstance(value, list | tuple) and value:
        return f"a {name} of {type(value[0]).__name__}"
    return "None" if value is None else f"{'an' if name[0] in 'aeiou' else 'a'} {name}"


def refuse_host_array(array: object) -> NoReturn:
    if not any(hasattr(array, name) for name in _SIGNS_OF_ARRAYS):
        raise TypeError(
            f"gsum takes an array here, and not {_described(array)}: "
            "make one on the GPU, as with torch.tensor or torch.cat"
        )
    raise not_on_gpu(
        array,
        "copy it there first, as with cupy.asarray(x) or torch.as_tensor(x, device='cuda'). "
        "gsum takes GPU arrays with __dlpack__ or __cuda_array_interface__",
    )
