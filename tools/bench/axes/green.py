"""Green contexts, which confine their work to some of the GPU's multiprocessors."""

import ctypes
import functools
from ctypes import byref, c_uint, c_uint64, c_void_p

from libraries import BenchError

RESOURCE_SM, DEFAULT_STREAM, IGNORE_COSCHEDULING = 1, 1, 1
USUAL_MULTIPLE = 8  # from sm_90, other counts are rounded up unless clusters are given up


class Resource(ctypes.Structure):
    """A CUdevResource."""

    _fields_ = (("head", c_uint64 * 12), ("multiprocessors", c_uint), ("rest", c_uint * 11))


@functools.cache
def _driver() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")


def _call(name: str, *arguments: object) -> None:
    if not hasattr(_driver(), name):
        raise BenchError(f"the driver has no {name}: green contexts need CUDA 12.4")
    if status := getattr(_driver(), name)(*arguments):
        raise BenchError(f"{name} gave status {status}")


class GreenContext:
    """The driver may give it more multiprocessors than were asked for."""

    def __init__(self, multiprocessors: int) -> None:
        whole, part, groups = Resource(), Resource(), c_uint(1)
        description, green, self._context = c_void_p(), c_void_p(), c_void_p()
        _call("cuInit", 0)
        _call("cuDeviceGetDevResource", 0, byref(whole), RESOURCE_SM)
        if not 0 < multiprocessors <= whole.multiprocessors:
            raise BenchError(f"the GPU has {whole.multiprocessors} multiprocessors")
        _call("cuDevicePrimaryCtxRetain", byref(c_void_p()), 0)
        flags = IGNORE_COSCHEDULING if multiprocessors % USUAL_MULTIPLE else 0
        split = byref(part), byref(groups), byref(whole), None, flags, multiprocessors
        _call("cuDevSmResourceSplitByCount", *split)
        _call("cuDevResourceGenerateDesc", byref(description), byref(part), 1)
        _call("cuGreenCtxCreate", byref(green), description, 0, DEFAULT_STREAM)
        _call("cuCtxFromGreenCtx", byref(self._context), green)

    def make_current(self) -> None:
        """Streams that this thread then creates belong to it."""
        _call("cuCtxSetCurrent", self._context)


def multiprocessors_of(stream: int) -> int:
    green, part = c_void_p(), Resource()
    _call("cuStreamGetGreenCtx", c_void_p(stream), byref(green))
    if not green:
        raise BenchError("the benchmark's stream is not in the green context")
    _call("cuGreenCtxGetDevResource", green, byref(part), RESOURCE_SM)
    return int(part.multiprocessors)
