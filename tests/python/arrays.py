"""Small GPU array classes, one for each protocol, over the driver API."""

import ctypes
import functools
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import (
    byref,
    c_int32,
    c_int64,
    c_size_t,
    c_uint8,
    c_uint16,
    c_uint32,
    c_uint64,
    c_void_p,
)
from typing import Any

import numpy as np

cuda = ctypes.CDLL("libcuda.so.1")


def call(name: str, *args: Any) -> None:
    assert getattr(cuda, name)(*args) == 0, name


def use_device(device: int) -> None:
    context = c_void_p()
    call("cuInit", 0)
    call("cuDevicePrimaryCtxRetain", byref(context), device)
    call("cuCtxSetCurrent", context)


def new_stream() -> int:
    stream = c_void_p()
    call("cuStreamCreate", byref(stream), 1)
    return stream.value


@contextmanager
def captured(stream: int) -> Iterator[Callable[[], None]]:
    """Captures the block's work, and gives a function that replays it afterwards."""
    graph, runnable, handle = c_void_p(), c_void_p(), c_void_p(stream)
    call("cuStreamBeginCapture_v2", handle, 0)
    try:
        yield lambda: call("cuGraphLaunch", runnable, handle)
    finally:
        call("cuStreamEndCapture", handle, byref(graph))
    call("cuGraphInstantiateWithFlags", byref(runnable), graph, c_uint64(0))


def calls(pattern: str) -> int:
    """How many such calls the emulator has seen."""
    return cuda.gsum_emu_calls(pattern.encode())


class DeviceCopy:
    """A NumPy array's copy on the GPU, with the same strides."""

    def __init__(self, host: Any, stream: int | None = None, writable: bool = True) -> None:
        self.host, self.stream, self.writable = np.asarray(host), stream, writable
        low, high = np.lib.array_utils.byte_bounds(self.host) if self.host.size else (0, 0)
        self.offset, self.size = self.host.ctypes.data - low if high else 0, high - low
        self.memory = c_void_p()
        if self.size:
            call("cuMemAlloc_v2", byref(self.memory), c_size_t(self.size))
            weakref.finalize(self, cuda.cuMemFree_v2, self.memory).atexit = False
            call("cuMemcpyHtoD_v2", self.memory, c_void_p(low), c_size_t(self.size))
            call("cuCtxSynchronize")
        self.address = (self.memory.value or 0) + self.offset

    def get(self) -> np.ndarray:
        if not self.size:
            return self.host.copy()
        data = ctypes.create_string_buffer(self.size)
        call("cuCtxSynchronize")
        call("cuMemcpyDtoH_v2", data, self.memory, c_size_t(self.size))
        return np.ndarray(self.host.shape, self.host.dtype, data, self.offset, self.host.strides)


class InterfaceArray(DeviceCopy):
    shape = property(lambda self: self.host.shape)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return {
            "version": 3,
            "shape": self.host.shape,
            "typestr": self.host.dtype.str,
            "data": (self.address, not self.writable),
            "strides": None if self.host.flags.c_contiguous else self.host.strides,
            "stream": self.stream,
        }


class Tensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device", c_int32 * 2),
        ("ndim", c_int32),
        ("kind", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", ctypes.POINTER(c_int64)),
        ("strides", ctypes.POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


class Versioned(ctypes.Structure):
    _fields_ = (
        ("version", c_uint32 * 2),
        ("owner_and_deleter", c_void_p * 2),
        ("flags", c_uint64),
        ("tensor", Tensor),
    )


@ctypes.CFUNCTYPE(None, c_void_p)
def destructor(capsule: int) -> None:
    """Python code, as some producers' is, which cannot run while an exception is pending."""


def capsule(structure: ctypes.Structure, name: bytes) -> object:
    structure.name = name  # a capsule does not copy its name
    new = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, ctypes.c_char_p, c_void_p)
    return new(("PyCapsule_New", ctypes.pythonapi))(ctypes.addressof(structure), name, destructor)


class DLPackArray(DeviceCopy):
    """It also has as much of the array API as it takes to make a result."""

    device = 0

    @functools.cached_property
    def managed(self) -> Versioned:
        host, numbers = self.host, c_int64 * self.host.ndim
        kind = {"i": 0, "u": 1, "f": 2, "V": 4, "c": 5, "b": 6}[host.dtype.kind]
        layout = numbers(*host.shape), numbers(*(s // host.itemsize for s in host.strides))
        element = kind, 8 * host.itemsize, 1
        tensor = Tensor(self.memory, (2, 0), host.ndim, *element, *layout, self.offset)
        return Versioned((1, 0), (None, None), not self.writable, tensor)

    def __dlpack_device__(self) -> tuple[int, int]:
        return 2, 0

    def __dlpack__(self, *, stream: int, max_version: tuple[int, int]) -> object:
        self.asked_for_stream = stream
        return capsule(self.managed, b"dltensor_versioned")

    def __array_namespace__(self) -> Any:
        return Namespace()


class OldDLPackArray(DLPackArray):
    def __dlpack__(self, *, stream: int) -> object:
        return capsule(self.managed.tensor, b"dltensor")


class Namespace:
    def __getattr__(self, name: str) -> np.dtype:
        return np.dtype(name)

    def empty(self, shape: tuple[int, ...], dtype: np.dtype, device: int) -> DLPackArray:
        return DLPackArray(np.full(shape, 99, dtype))


def to_host(array: Any) -> np.ndarray:
    if isinstance(array, DeviceCopy):
        return array.get()
    return np.array(array.tolist(), array.dtype).reshape(array.shape)


use_device(0)
