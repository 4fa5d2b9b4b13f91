"""The few calls of the CUDA driver that other libraries' arrays and streams need."""

import ctypes
import functools
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint, c_void_p
from typing import Any, NamedTuple

from ._core import Error

LEGACY_STREAM = 1
_MEMORY_TYPE, _DEVICE_ORDINAL = 2, 9
_EVENT_WITHOUT_TIMING = 2


class Stream(NamedTuple):
    handle: int
    owner: object  # keeps the handle valid


# For a result that was made on a bare handle, which may be destroyed at any time.
UNKNOWN_STREAM = Stream(LEGACY_STREAM, "unknown")


def _check(cuda: ctypes.CDLL, name: str, status: int) -> None:
    if status != 0:
        cause = c_char_p()
        cuda.cuGetErrorString(status, byref(cause))
        raise Error(f"{name} failed: {(cause.value or b'unknown error').decode()}")


@functools.cache
def _cuda() -> ctypes.CDLL:
    try:
        cuda = ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        raise Error(f"no NVIDIA driver: {error}") from None
    _check(cuda, "cuInit", cuda.cuInit(0))
    return cuda


def _call(name: str, *args: Any) -> None:
    cuda = _cuda()
    _check(cuda, name, getattr(cuda, name)(*args))


def current_device() -> int | None:
    device = c_int()
    return device.value if _cuda().cuCtxGetDevice(byref(device)) == 0 else None


def device_of(address: int) -> int | None:
    """None for memory that the driver does not know."""
    kind, device = c_uint(), c_int()
    names = (c_int * 2)(_MEMORY_TYPE, _DEVICE_ORDINAL)
    values = (c_void_p * 2)(ctypes.addressof(kind), ctypes.addressof(device))
    _call("cuPointerGetAttributes", 2, names, values, c_void_p(address))
    return max(device.value, 0) if kind.value else None


@functools.cache
def _primary_context(device: int) -> c_void_p:
    context = c_void_p()
    _call("cuDevicePrimaryCtxRetain", byref(context), device)
    return context


@contextmanager
def on_device(device: int) -> Iterator[None]:
    """A default stream is that of the current context, which may be on another device."""
    if current_device() == device:
        yield
        return
    _call("cuCtxPushCurrent_v2", _primary_context(device))
    try:
        yield
    finally:
        _call("cuCtxPopCurrent_v2", byref(c_void_p()))


def _is_capturing(stream: int) -> bool:
    status = c_int()
    failed = _cuda().cuStreamIsCapturing(c_void_p(stream), byref(status))
    return not failed and status.value != 0


def _order(first: int, then: int) -> None:
    """Makes one stream wait for the work now on another. That also forks or joins a capture."""
    event = c_void_p()
    _call("cuEventCreate", byref(event), _EVENT_WITHOUT_TIMING)
    try:
        _call("cuEventRecord", event, c_void_p(first))
        _call("cuStreamWaitEvent", c_void_p(then), event, 0)
    finally:
        _call("cuEventDestroy_v2", event)


@contextmanager
def ordered(stream: int, others: set[int]) -> Iterator[None]:
    """Puts the block's work on `stream` after the others' work so far, and before their next."""
    captured = {other for other in others if _is_capturing(other)}
    if captured and stream == LEGACY_STREAM:
        raise ValueError(
            "an array's stream is being captured, and the default stream cannot join a graph: "
            "pass the capturing stream as stream="
        )
    if captured or (others and _is_capturing(stream)):
        others = captured  # a graph cannot wait for a stream outside it
    for other in others:
        _order(other, stream)
    try:
        yield
    finally:  # a capture cannot end with a fork left open
        for other in others:
            _order(stream, other)


def wait(stream: int) -> None:
    if not _is_capturing(stream):
        _call("cuStreamSynchronize", c_void_p(stream))


def allocate(device: int, size: int) -> int:
    address = c_void_p()
    with on_device(device):
        _call("cuMemAlloc_v2", byref(address), c_size_t(size))
    return address.value or 0


def free(device: int, address: int) -> None:
    with on_device(device):
        _call("cuMemFree_v2", c_void_p(address))


def read(device: int, address: int, size: int, stream: Stream) -> bytes:
    buffer = ctypes.create_string_buffer(size)
    if size:
        with on_device(device):
            if stream is UNKNOWN_STREAM:  # a graph on that stream may be writing it
                _call("cuCtxSynchronize")
            else:
                _call("cuStreamSynchronize", c_void_p(stream.handle))
            _call("cuMemcpyDtoH_v2", buffer, c_void_p(address), c_size_t(size))
    return buffer.raw
