"""The result for a caller whose library cannot be asked for an array."""

import math
import operator
import reprlib
import weakref
from typing import Any, NoReturn

from . import _driver
from ._driver import Stream
from ._types import Type
from ._views import View, row_major

_MOST_PRINTED = 1000


class Array:
    """A row-major array on the GPU, which other libraries take by __cuda_array_interface__.

    Reductions make these. The constructor is not for callers.
    """

    def __init__(self, shape: tuple[int, ...], element: Type, device: int, stream: Stream) -> None:
        self.shape, self.dtype, self.device = shape, element.numpy_name, device
        self._type, self._stream = element, stream
        self._bytes = math.prod(shape) * element.size
        self._address = _driver.allocate(device, self._bytes) if self._bytes else 0
        if self._address:
            weakref.finalize(self, _driver.free, device, self._address).atexit = False

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return {
            "version": 3,
            "shape": self.shape,
            "typestr": ("|" if self._type.size == 1 else "<") + self._type.typestr,
            "data": (self._address, False),
            "strides": None,
            "stream": self._stream.handle,
        }

    def _view(self) -> View:
        """Unlike the interface, this can name bfloat16."""
        strides, stream = row_major(self.shape), self._stream.handle
        return View(self, self._address, self._type, self.shape, strides, self.device, stream)

    def _values(self) -> list[Any]:
        data = _driver.read(self.device, self._address, self._bytes, self._stream)
        return self._type.unpack(data)

    def tolist(self) -> Any:
        """Waits for the values, and gives them as nested lists."""
        return _nest(self._values(), self.shape)

    def item(self) -> Any:
        """Waits for the only value, and gives it."""
        if math.prod(self.shape) != 1:
            raise ValueError(f"an array of shape {self.shape} is not one value: use tolist()")
        return self._values()[0]

    def __bool__(self) -> bool:
        return bool(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __complex__(self) -> complex:
        return complex(self.item())

    def __index__(self) -> int:
        return operator.index(self.item())

    def __eq__(self, other: object) -> Any:
        return self.item() == other

    def __ne__(self, other: object) -> Any:
        return self.item() != other

    def __lt__(self, other: object) -> Any:
        return self.item() < other

    def __le__(self, other: object) -> Any:
        return self.item() <= other

    def __gt__(self, other: object) -> Any:
        return self.item() > other

    def __ge__(self, other: object) -> Any:
        return self.item() >= other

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
