"""CuPy, and its views of the benchmark's memory."""

import functools
import importlib
import math
import warnings
from typing import Any

from libraries import Type


@functools.cache
def on_stream(stream: int) -> tuple[Any, Any]:
    """Gives the module, and the stream as one of its own."""
    module = importlib.import_module("cupy")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # its successor is new in CuPy 14
        return module, module.cuda.ExternalStream(stream) if stream else module.cuda.Stream.null


def view(cupy: Any, address: int, shape: tuple[int, ...], of: Type) -> Any:
    memory = cupy.cuda.UnownedMemory(address, math.prod(shape) * of.bytes, None, 0)
    return cupy.ndarray(shape, of.name, cupy.cuda.MemoryPointer(memory, 0))
