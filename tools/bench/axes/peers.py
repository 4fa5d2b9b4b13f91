"""The peers that Python calls. Each gives a Call, or None if it cannot do the problem.

One that is not installed raises ImportError. One that writes faster into results of its own is
left to, and they are all kept, so that its outputs rotate like everyone's.
"""

import contextlib
import ctypes
import functools
import importlib
import struct
from collections.abc import Callable
from ctypes import byref, c_double, c_float, c_size_t, c_void_p

import cupy_arrays
import key_peers
import segment_peers
import torch_calls
from libraries import BenchError, Call, DeviceMemory, Harness, Problem

CUBLAS_WORKSPACE_BYTES = 32 << 20
GEMV = {"float32": ("cublasSgemv_v2", c_float, "f"), "float64": ("cublasDgemv_v2", c_double, "d")}
COMPILE_OPERATORS = ("sum", "mean", "max", "argmax", "var", "logsumexp")
CUPY_OPERATORS = ("sum", "mean", "max", "argmax", "var")


def _is_plain(problem: Problem) -> bool:
    """Only eager PyTorch gets views, and every type."""
    if problem.operator == "argmax" and 1 < len(problem.axes) < len(problem.shape):
        return False
    name = problem.input_type.name
    is_byte_sum = problem.operator == "sum" and name in ("int8", "uint8")
    return not problem.strides and (name.startswith("float") or is_byte_sum)


def pytorch(problem: Problem, harness: Harness) -> Call | None:
    torch = torch_calls.on_stream(harness.stream)
    reduce = torch_calls.reduction(torch, problem)
    if not reduce:
        return None
    kept = []

    def call(source: int, results: int) -> int:
        out = torch_calls.results(torch, problem, results)
        kept.append(reduce(torch_calls.arrays(torch, problem, source), out))
        return int((kept[-1][0] if isinstance(out, tuple) else kept[-1]).data_ptr())

    return call


def torch_compile(problem: Problem, harness: Harness) -> Call | None:
    if problem.operator not in COMPILE_OPERATORS or not _is_plain(problem):
        return None
    torch = torch_calls.on_stream(harness.stream)
    reduce = torch_calls.reduction(torch, problem)
    assert reduce
    torch.compiler.reset()  # or it would stop compiling after a few shapes
    compiled = torch.compile(lambda array: reduce([array], None), dynamic=False, fullgraph=True)
    kept = []

    def call(source: int, _: int) -> int:
        kept.append(compiled(torch_calls.arrays(torch, problem, source)[0].detach()))
        return int(kept[-1].data_ptr())

    return call


def cupy(problem: Problem, harness: Harness) -> Call | None:
    if problem.operator not in CUPY_OPERATORS or not _is_plain(problem):
        return None
    module, stream = cupy_arrays.on_stream(harness.stream)
    axes = problem.axes if problem.result_shape else None
    axis = axes[0] if axes and problem.operator == "argmax" else axes
    kept = []

    def call(source: int, _: int) -> int:
        with stream:
            array = cupy_arrays.view(module, source, problem.shape, problem.input_type)
            kept.append(getattr(array, problem.operator)(axis=axis))
        return int(kept[-1].data.ptr)

    return call


def _load_cublas() -> ctypes.CDLL:
    with contextlib.suppress(ImportError):
        importlib.import_module("torch")  # loads the cuBLAS that came with it
    for folder in ("", "/usr/local/cuda/lib64/"):
        for major in (13, 12):
            with contextlib.suppress(OSError):
                return ctypes.CDLL(f"{folder}libcublas.so.{major}")
    raise ImportError("there is no libcublas")


class _Cublas:
    def __init__(self, harness: Harness) -> None:
        self._library, self._handle = _load_cublas(), c_void_p()
        if status := self._library.cublasCreate_v2(byref(self._handle)):
            raise BenchError(f"cublasCreate gave status {status}")
        self._workspace = harness.allocate(CUBLAS_WORKSPACE_BYTES)
        self.call("cublasSetStream_v2", c_void_p(harness.stream))
        workspace = c_void_p(self._workspace.address), c_size_t(CUBLAS_WORKSPACE_BYTES)
        self.call("cublasSetWorkspace_v2", *workspace)

    def call(self, name: str, *arguments: object) -> None:
        if status := getattr(self._library, name)(self._handle, *arguments):
            raise BenchError(f"{name} gave status {status}")


_cublas = functools.cache(_Cublas)


def gemv(problem: Problem, harness: Harness) -> Call | None:
    if problem.operator not in ("sum", "mean") or problem.strides:
        return None
    if problem.input_type.name not in GEMV or len(problem.shape) != 2 or len(problem.axes) != 1:
        return None
    cublas = _cublas(harness)
    name, scalar, code = GEMV[problem.input_type.name]
    (rows, columns), (axis,) = problem.shape, problem.axes
    length = problem.shape[axis]
    contents = struct.pack(code, 1) * length
    ones: DeviceMemory = harness.allocate(len(contents), contents)
    alpha, beta = scalar(1 / length if problem.operator == "mean" else 1), scalar(0)
    transposed = int(axis == 1)  # cuBLAS sees a column-major matrix of `columns` rows

    def call(source: int, results: int) -> int:
        matrix = transposed, columns, rows, byref(alpha), c_void_p(source), columns
        cublas.call(name, *matrix, c_void_p(ones.address), 1, byref(beta), c_void_p(results), 1)
        return results

    return call


IN_PYTHON: dict[str, Callable[[Problem, Harness], Call | None]] = {
    "pytorch": pytorch,
    "compile": torch_compile,
    "cupy": cupy,
    "gemv": gemv,
    "segment_reduce": segment_peers.segment_reduce,
    "embedding_bag": segment_peers.embedding_bag,
    "reduceat": segment_peers.reduceat,
    "index_add": key_peers.index_add,
    "index_add-det": key_peers.index_add_deterministic,
    "scatter_reduce": key_peers.scatter_reduce,
    "bincount": key_peers.bincount,
    "cupy-bincount": key_peers.cupy_bincount,
}
# They copy numbers to or from the host, at least in some versions, which a capture refuses.
UNCAPTURED = ("reduceat", "index_add-det", "bincount", "cupy-bincount")

OF_ROWS_BY_KEY = ("index_add", "index_add-det", "scatter_reduce", "atomics", "shared-atomics")
OF_KEYS = (*OF_ROWS_BY_KEY, "bincount", "cupy-bincount", "cub-sort")
# By their own documentation. CUB's users report otherwise, so the first is also judged alone.
DETERMINISTIC = ("index_add-det", "cub-sort")

# The kinds of row, in the order that they run in. "ordinary" is gsum without `exact`.
OF_KIND = {
    "dense": ("pytorch", "compile", "cupy", "gemv", "cub", "cub-fixed", "naive"),
    "stats": ("pytorch",),
    "masks": ("pytorch",),
    "flat segments": ("cub", "cub-hint", "segment_reduce", "reduceat"),
    "wide segments": ("segment_reduce", "embedding_bag", "reduceat"),
    "gathered segments": ("embedding_bag",),
    "runs": ("cub-by-key",),
    "exact segments": ("ordinary",),
    "keys": OF_KEYS,
    "keys with all exponents": OF_KEYS,
    "rows by key": OF_ROWS_BY_KEY,
    "kept groupings": ("embedding_bag",),
}
ALL = tuple(dict.fromkeys(name for names in OF_KIND.values() for name in names))
