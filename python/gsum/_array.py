"""The result for a caller whose library cannot be asked for an array."""

import math
import operator
import reprlib
import weakref
from collections.abc import Callable
from typing import Any, NoReturn

from . import _core
from ._types import Type

LEGACY_STREAM, PER_THREAD_STREAM = 1, 2
_MOST_PRINTED = 1000
# A handle, and what keeps it valid. With 0 for a handle, a read waits for the whole GPU.
Stream = tuple[int, object]


def _of_item(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda array, *others: function(array.item(), *others)


class Array:
    """A row-major array on the GPU, which other libraries take by __cuda_array_interface__.

    Reductions make these. The constructor is not for callers.
    """

    def __init__(self, shape: tuple[int, ...], element: Type, device: int, on: Stream) -> None:
        self.shape, self.dtype, self.device = shape, element.numpy_name, device
        self._type, (self._stream, self._stream_owner) = element, on
        self._bytes = math.prod(shape) * element.size
        self._address = _core.allocate(device, self._bytes) if self._bytes else 0
        if self._address:
            weakref.finalize(self, _core.free, device, self._address).atexit = False

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return {
            "version": 3,
            "shape": self.shape,
            "typestr": ("|" if self._type.size == 1 else "<") + self._type.typestr,
            "data": (self._address, False),
            "strides": None,
            "stream": self._stream or LEGACY_STREAM,
        }

    def _values(self) -> list[Any]:
        return self._type.unpack(_core.read(self.device, self._address, self._bytes, self._stream))

    def tolist(self) -> Any:
        """Waits for the values, and gives them as nested lists."""
        return _nest(self._values(), self.shape)

    def item(self) -> Any:
        """Waits for the only value, and gives it."""
        if math.prod(self.shape) != 1:
            raise ValueError(f"an array of shape {self.shape} is not one value: use tolist()")
        return self._values()[0]

    __bool__, __int__, __index__ = _of_item(bool), _of_item(int), _of_item(operator.index)
    __float__, __complex__ = _of_item(float), _of_item(complex)
    __eq__, __ne__ = _of_item(operator.eq), _of_item(operator.ne)
    __lt__, __le__ = _of_item(operator.lt), _of_item(operator.le)
    __gt__, __ge__ = _of_item(operator.gt), _of_item(operator.ge)

    def __str__(self) -> str:
        show = reprlib.repr if math.prod(self.shape) > _MOST_PRINTED else repr
        return show(self.tolist())

    def __format__(self, spec: str) -> str:
        return format(self.item(), spec) if spec else str(self)

    def __array__(self, dtype: object = None, copy: object = None) -> NoReturn:
        raise TypeError("a gsum.Array is on the GPU: use item(), or numpy.array(a.tolist())")

    def __reduce__(self) -> NoReturn:
        """A copy would hold the address after the original had freed it."""
        raise TypeError("a gsum.Array cannot be copied or pickled: use tolist(), or cupy.array(a)")

    def __repr__(self) -> str:
        return f"gsum.Array(shape={self.shape}, dtype={self.dtype}, device={self.device})"


def _nest(values: list[Any], shape: tuple[int, ...]) -> Any:
    if not shape:
        return values[0]
    step = math.prod(shape[1:])
    return [_nest(values[i * step : (i + 1) * step], shape[1:]) for i in range(shape[0])]
