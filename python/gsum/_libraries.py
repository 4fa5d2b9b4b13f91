"""What is particular to each library's arrays. gsum imports none of the libraries itself."""

import contextlib
import functools
import importlib
import sys
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, NoReturn

from . import _core
from ._array import LEGACY_STREAM, PER_THREAD_STREAM, Array, Stream
from ._types import NUMBERS, TYPES, type_number

Shape = tuple[int, ...]
# The memory's owner, and its address, type, shape, strides in bytes, device and stream.
Description = tuple[object, int, int, Shape, Shape, int, int]

# How extension/arrays.c reads arrays. `describe` gives a Description, or a read-only array.
BY_PROTOCOLS, BY_CUPY, BY_DESCRIPTION = range(3)


class Diverted(TypeError):
    """An array is traced or differentiated. The extension then makes the call through `call`."""

    def __init__(self, framework: str) -> None:
        super().__init__("this function takes no array that is traced or needs a gradient")
        self.framework = framework

    @property
    def call(self) -> Any:
        return self.module.call

    @property
    def module(self) -> Any:
        return importlib.import_module(f"gsum.{self.framework}")


class _Direct(threading.local):
    """Within `with direct`, tensors are read as they are, and their calls are never diverted."""

    depth = 0

    def __enter__(self) -> None:
        self.depth += 1

    def __exit__(self, *error: object) -> None:
        self.depth -= 1


direct = _Direct()


class Blank:
    """Stands for a row-major array where only its shape and type matter."""

    def __init__(self, shape: Shape, dtype: Any, device: int = 0) -> None:
        self.shape, self.ndim, self.dtype, self.device = shape, len(shape), dtype, device


def not_on_gpu(array: object, advice: str) -> TypeError:
    return TypeError(f"this {type(array).__name__} is not in an NVIDIA GPU's memory: {advice}")


def refuse_parameter() -> NoReturn:
    raise TypeError(
        "a parameter is a constant, which no gradient or tracer follows: "
        "pass a number, or put the array in others"
    )


def untraced(name: str, function: Callable[..., Any], /, *args: Any, **keywords: Any) -> Any:
    """Calls the extension for gsum's function of this name, which has no traced form."""
    try:
        return function(*args, **keywords)
    except Diverted:
        raise TypeError(
            f"gsum.{name}() cannot be traced and has no gradient: "
            "call it outside the transform, or on a detached tensor"
        ) from None


def _owned_stream(x: object, handle: int, given: object) -> Stream:
    """The call's stream, for a result that uses it afterwards."""
    if handle == PER_THREAD_STREAM:
        return 0, None  # in another thread, this handle means another stream
    if isinstance(given, int) and handle != LEGACY_STREAM:
        return 0, None  # a bare handle may be destroyed at any time
    if given is not None or handle == LEGACY_STREAM:
        return handle, given
    return handle, x._stream_owner if isinstance(x, Array) else x


@dataclass(frozen=True)
class Grouping:
    """Keys that `group` has prepared. Group g has the places indices[offsets[g]:offsets[g + 1]]."""

    groups: int
    offsets: Any
    indices: Any


class Library:
    """Any library with DLPack or the CUDA array interface."""

    reader = BY_PROTOCOLS
    nearest_type: Callable[[int], int] | None = None  # for a library that lacks some types

    def is_traced(self, value: Any) -> bool:
        """Whether its framework must see a call on it, to trace or to differentiate that."""
        return False

    def holds(self, value: Any) -> bool:
        """Whether this is surely one of its arrays on a GPU. A traced one cannot be asked."""
        return self.is_traced(value)

    def make(self, x: Any, shape: Shape, number: int, device: int, on: Stream) -> Any:
        """A new row-major array, for a call on x. `on` has the argument `stream` as its owner."""
        element = TYPES[number]
        if not hasattr(x, "__array_namespace__"):
            return Array(shape, element, device, _owned_stream(x, *on))
        space = x.__array_namespace__()
        return space.empty(shape, dtype=getattr(space, element.numpy_name), device=x.device)


class Own(Library):
    """gsum.Array, whose interface cannot name bfloat16."""

    reader = BY_DESCRIPTION

    def describe(self, a: Array, written: bool) -> Description:
        return a, a._address, NUMBERS[a._type], a.shape, (), a.device, a._stream


class Blanks(Library):
    reader = BY_DESCRIPTION

    def holds(self, value: Any) -> bool:
        return True

    def describe(self, a: Blank, written: bool) -> Description:
        return a, 0, type_number(a.dtype), a.shape, (), a.device, LEGACY_STREAM


class Mode(NamedTuple):
    """A way in which PyTorch traces or transforms calls."""

    probe: Callable[[], Any]
    when_off: Any  # what the probe then gives
    follows: Callable[[Any], Any]  # while it is on: whether it must see a call on this tensor


def _modes_of(torch: Any) -> Iterator[Mode]:
    """From the oldest to the newest."""
    c, forward_ad = torch._C, torch.autograd.forward_ad

    def makes_graph(t: Any) -> Any:
        proxies = sys.modules.get("torch.fx.experimental.proxy_tensor")
        return proxies and proxies.get_innermost_proxy_mode()

    yield Mode(c._is_tracing, False, lambda t: True)
    level = functools.partial(getattr, forward_ad, "_current_level")
    yield Mode(level, -1, lambda t: forward_ad.unpack_dual(t).tangent is not None)
    yield Mode(c._len_torch_dispatch_stack, 0, makes_graph)
    yield Mode(c._are_functorch_transforms_active, False, lambda t: False)  # it wraps its tensors
    has_key = c._dispatch_tls_is_dispatch_key_included
    yield Mode(functools.partial(has_key, c.DispatchKey.PreDispatch), False, makes_graph)


class Torch(Library):
    """The tensors and modes that extension/torch.c leaves alone, and all before PyTorch 2.10."""

    reader = BY_DESCRIPTION

    def __init__(self, torch: Any) -> None:
        self.torch = torch
        self.current_stream: Any = getattr(torch._C, "_cuda_getCurrentRawStream", None)
        self.modes: list[Mode] = []
        with contextlib.suppress(AttributeError):  # an older PyTorch lacks the later ones
            self.modes.extend(_modes_of(torch))
            self._tell_extension()

    def _tell_extension(self) -> None:
        torch, c = self.torch, self.torch._C
        probes = tuple((mode.probe, mode.when_off) for mode in self.modes)
        dtypes = {number: getattr(torch, t.numpy_name) for number, t in TYPES.items()}
        types = torch.Tensor, torch.nn.Parameter, tuple(map(dtypes.get, range(max(TYPES) + 1)))
        reading = probes, torch.is_grad_enabled, self.current_stream, c._increment_version
        making = c._cuda_getDevice, getattr(c._dynamo.guards, "_empty_strided_cuda", None)
        _core.use_torch(torch.Tensor.__dlpack_c_exchange_api__, *types, *reading, *making)

    def is_eager(self) -> bool:
        """Whether every mode is off. extension/torch.c asks the same probes."""
        return all(mode.probe() == mode.when_off for mode in self.modes)

    def is_traced(self, t: Any) -> bool:
        torch = self.torch
        return bool(
            (t.requires_grad and torch.is_grad_enabled())
            or any(mode.probe() != mode.when_off and mode.follows(t) for mode in self.modes)
            or torch._C._functorch.is_functorch_wrapped_tensor(t)  # which may outlast its transform
            or t.is_meta
            or type(t).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__  # as a fake has
        )

    def holds(self, value: Any) -> bool:
        return bool(value.is_cuda or self.is_traced(value))

    def place_of(self, t: Any) -> tuple[int, int]:
        """Its device, and the current stream there."""
        if not t.is_cuda:
            raise not_on_gpu(t, "move it there with .cuda()")
        return t.get_device(), self.current_stream(t.get_device())

    def describe(self, t: Any, written: bool) -> Description:
        if t.layout != self.torch.strided or t.is_nested:
            raise TypeError("gsum takes only dense tensors: pass x.to_dense() or x.values()")
        if not direct.depth and self.is_traced(t):
            raise Diverted("torch")
        place = self.place_of(t)
        if t.is_conj() or t.is_neg():
            if written:
                raise ValueError("out is a lazily conjugated or negated view: pass a plain tensor")
            t = t.resolve_conj().resolve_neg()
        if written:
            self.torch.autograd.graph.increment_version(t)
        number = type_number(t.dtype)
        strides = tuple(s * TYPES[number].size for s in t.stride())
        return t, t.data_ptr(), number, t.shape, strides, *place

    def make(self, x: Any, shape: Shape, number: int, device: int, on: Stream) -> Any:
        dtype = getattr(self.torch, TYPES[number].numpy_name)
        return self.torch.empty(shape, dtype=dtype, device=x.device)


class CuPy(Library):
    """CuPy allocates only on the current device, and CuPy 12 tells only that one's stream."""

    reader = BY_CUPY

    def __init__(self, cupy: Any) -> None:
        self.cuda, self.empty = cupy.cuda, cupy.empty
        self.current_device = cupy.cuda.runtime.getDevice

    def current_stream(self, device: int) -> Any:
        if self.current_device() == device:
            return self.cuda.get_current_stream().ptr
        with self.cuda.Device(device):
            return self.cuda.get_current_stream().ptr

    def make(self, x: Any, shape: Shape, number: int, device: int, on: Stream) -> Any:
        if self.current_device() == device:
            return self.empty(shape, TYPES[number].numpy_name)
        with self.cuda.Device(device):
            return self.empty(shape, TYPES[number].numpy_name)


class Jax(Library):
    """Arrays outside jit. JAX's streams are private, so each result is waited for."""

    reader = BY_DESCRIPTION

    def __init__(self, jax: Any) -> None:
        self.jax, self.nearest_type = jax, self._nearest_type
        self.zeros = functools.lru_cache(256)(self._zeros)
        jax.tree_util.register_pytree_node(
            Grouping, lambda g: ((g.offsets, g.indices), g.groups), lambda n, a: Grouping(n, *a)
        )

    def _nearest_type(self, number: int) -> int:
        wanted = self.jax.numpy.dtype(TYPES[number].numpy_name)
        return type_number(self.jax.dtypes.canonicalize_dtype(wanted))

    def _zeros(self, shape: Shape, dtype: str, device: Any) -> Any:
        """A compiled function's output is a new buffer, never a constant that others share."""
        return self.jax.jit(
            lambda: self.jax.numpy.zeros(shape, dtype),
            out_shardings=self.jax.sharding.SingleDeviceSharding(device),
        )

    def is_traced(self, value: Any) -> bool:
        return isinstance(value, self.jax.core.Tracer)

    def describe(self, array: Any, written: bool) -> Any:
        if self.is_traced(array):
            raise Diverted("jax")
        if len(array.devices()) != 1:
            raise ValueError("this array is on several devices: reduce each of its shards")
        return array.block_until_ready()

    def make(self, x: Any, shape: Shape, number: int, device: int, on: Stream) -> Any:
        dtype = TYPES[number].numpy_name
        if self._nearest_type(number) != number:
            raise TypeError(f"JAX has no {dtype} unless jax_enable_x64 is set")
        with self.jax.ensure_compile_time_eval():  # a traced function may reduce its constants
            return self.zeros(shape, dtype, *x.devices())()


_KNOWN = (("torch", "Tensor", Torch), ("cupy", "ndarray", CuPy), ("jax", "Array", Jax))
_OTHER = Library()
# By the array's exact type. Subclasses are looked up at each call, so that none is kept alive.
libraries: dict[type, Library] = {Array: Own(), Blank: Blanks()}


def library_of(array: object) -> Library:
    for name, type_name, adapter in _KNOWN:
        base = getattr(sys.modules.get(name), type_name, None)
        if base and isinstance(array, base):
            return libraries.get(base) or libraries.setdefault(base, adapter(sys.modules[name]))
    return libraries[Array] if isinstance(array, Array) else _OTHER
