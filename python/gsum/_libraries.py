"""How to read and make the arrays of each library. gsum imports none of them itself."""

import contextlib
import functools
import sys
from collections.abc import Callable
from typing import Any

from . import _core, _driver, _views
from ._array import Array
from ._driver import Stream
from ._types import Type, type_of
from ._views import View

Maker = Callable[[], Any]

# Calls whose arguments have passed before. The extension repeats PyTorch's by itself.
shortcuts: dict[Any, tuple[_core.Plan, Maker | None]] = {}


class Library:
    """Any library with DLPack or the CUDA array interface."""

    def view(self, array: Any, stream: int | None, written: bool) -> View:
        return array._view() if isinstance(array, Array) else _views.from_protocols(array, stream)

    def maker(self, like: Any, shape: tuple[int, ...], of: Type, device: int, on: Stream) -> Maker:
        if not hasattr(like, "__array_namespace__"):
            return functools.partial(Array, shape, of, device, on)
        space = like.__array_namespace__()
        dtype = getattr(space, of.numpy_name)
        return functools.partial(space.empty, shape, dtype=dtype, device=like.device)

    def nearest_type(self, wanted: Type) -> Type:
        return wanted

    def key(self, args: tuple[Any, ...], keywords: dict[str, Any]) -> tuple[Any, ...] | None:
        """A call's layouts and values, if this library has a `repeat`."""
        return None

    def repeat(self, key: tuple[Any, ...], x: Any, out: Any) -> Any:
        """Gives the result of a known call, or None to have it checked and run in full."""
        return None


class Torch(Library):
    def __init__(self, torch: Any) -> None:
        self.torch = torch
        self.type_of = functools.cache(type_of)
        self.current_stream = getattr(torch._C, "_cuda_getCurrentRawStream", self._public_stream)
        with contextlib.suppress(AttributeError):  # before PyTorch 2.10
            self._enable_shortcuts()

    def _enable_shortcuts(self) -> None:
        tensor, c = self.torch.Tensor, self.torch._C
        has_key = c._dispatch_tls_is_dispatch_key_included
        # Each gives its second item, unless a call may be traced or have tangents.
        probes = (
            (c._is_tracing, False),
            (c._len_torch_dispatch_stack, 0),
            (functools.partial(has_key, c.DispatchKey.PreDispatch), False),
            (functools.partial(getattr, self.torch.autograd.forward_ad, "_current_level"), -1),
        )
        exchange, mark = tensor.__dlpack_c_exchange_api__, c._increment_version
        _core.enable_shortcuts(shortcuts, tensor, exchange, self.current_stream, mark, probes)

    def _public_stream(self, device: int) -> int:
        return int(self.torch.cuda.current_stream(device).cuda_stream)

    def _is_tracing(self) -> bool:
        proxies = sys.modules.get("torch.fx.experimental.proxy_tensor")
        return bool(self.torch.jit.is_tracing() or (proxies and proxies.get_innermost_proxy_mode()))

    def _check(self, tensor: Any) -> None:
        if self._is_tracing():
            raise TypeError(
                "gsum cannot be traced: call it outside torch.jit.trace, make_fx and torch.export"
            )
        if self.torch.autograd.forward_ad.unpack_dual(tensor).tangent is not None:
            raise TypeError(
                "this tensor has a tangent, which gsum does not carry on: "
                "reduce the two parts of forward_ad.unpack_dual(x)"
            )
        if self.torch._C._functorch.is_functorch_wrapped_tensor(tensor):
            raise TypeError("gsum cannot be transformed: call it outside torch.func's functions")
        if not tensor.is_cuda:
            raise _views.not_on_gpu(tensor, "move it there with .cuda()")
        if tensor.requires_grad and self.torch.is_grad_enabled():
            raise TypeError(
                "this tensor needs gradients, which gsum does not give: "
                "pass x.detach(), or call it under torch.no_grad()"
            )
        if tensor.layout != self.torch.strided or tensor.is_nested:
            raise TypeError("gsum takes only dense tensors: pass x.to_dense() or x.values()")

    def view(self, array: Any, stream: int | None, written: bool) -> View:
        self._check(array)
        if array.is_conj() or array.is_neg():
            if written:
                raise ValueError("out is a lazily conjugated or negated view: pass a plain tensor")
            array = array.resolve_conj().resolve_neg()
        if written:
            self.torch.autograd.graph.increment_version(array)
        device, element = array.get_device(), self.type_of(array.dtype)
        own = self.current_stream(device) or _driver.LEGACY_STREAM
        shape = tuple(array.shape)
        return View(array, array.data_ptr(), element, shape, array.stride(), device, own)

    def maker(self, like: Any, shape: tuple[int, ...], of: Type, device: int, on: Stream) -> Maker:
        dtype = getattr(self.torch, of.numpy_name)
        return functools.partial(self.torch.empty, shape, dtype=dtype, device=like.device)


class CuPy(Library):
    def __init__(self, cupy: Any) -> None:
        self.cupy = cupy

    def _current_stream(self, device: int) -> int:
        """CuPy 12 tells only the current device's."""
        cuda = self.cupy.cuda
        if cuda.runtime.getDevice() == device:
            return int(cuda.get_current_stream().ptr)
        with cuda.Device(device):
            return int(cuda.get_current_stream().ptr)

    def view(self, array: Any, stream: int | None, written: bool) -> View:
        device, element = array.device.id, type_of(array.dtype)
        own = self._current_stream(device) or _driver.LEGACY_STREAM
        strides = _views.in_elements(array.strides, array.shape, element)
        return View(array, array.data.ptr, element, array.shape, strides, device, own)

    def maker(self, like: Any, shape: tuple[int, ...], of: Type, device: int, on: Stream) -> Maker:
        def make() -> Any:
            with self.cupy.cuda.Device(device):
                return self.cupy.empty(shape, of.numpy_name)

        return make

    def key(self, args: tuple[Any, ...], keywords: dict[str, Any]) -> tuple[Any, ...] | None:
        out = keywords.get("out")
        arrays = (args[0],) if out is None else (args[0], out)
        if any(type(a) is not self.cupy.ndarray for a in arrays):
            return None
        layouts = [(a.shape, a.strides, a.dtype, a.device.id) for a in arrays]
        key = (tuple(layouts), args[1:], *(item for item in keywords.items() if item[0] != "out"))
        try:
            hash(key)
        except TypeError:
            return None
        return key

    def repeat(self, key: tuple[Any, ...], x: Any, out: Any) -> Any:
        plan, make = shortcuts.get(key, (None, None))
        if not plan:
            return None
        result = make() if make else out
        stream = self._current_stream(x.device.id)
        try:
            plan.run(stream, x.data.ptr, result.data.ptr, 0, 0, 0, (), ())
        except ValueError:  # perhaps another device is current
            return None
        return result


class Jax(Library):
    """JAX's streams are private, so a result is filled and waited for before JAX can use it."""

    def __init__(self, jax: Any) -> None:
        self.jax = jax
        self.zeros = functools.lru_cache(256)(self._zeros)

    def _zeros(self, shape: tuple[int, ...], of: Type, device: Any) -> Any:
        """A compiled function's output is a new buffer, never a constant that others share."""
        return self.jax.jit(
            lambda: self.jax.numpy.zeros(shape, of.numpy_name),
            out_shardings=self.jax.sharding.SingleDeviceSharding(device),
        )

    def view(self, array: Any, stream: int | None, written: bool) -> View:
        if isinstance(array, self.jax.core.Tracer):
            raise TypeError("gsum cannot be traced: call it outside jax.jit, grad and vmap")
        if len(array.devices()) != 1:
            raise ValueError("this array is on several devices: reduce each of its shards")
        view = _views.from_dlpack(array.block_until_ready(), stream)
        view.writable = False
        return view

    def maker(self, like: Any, shape: tuple[int, ...], of: Type, device: int, on: Stream) -> Maker:
        if self.nearest_type(of) is not of:
            raise TypeError(f"JAX has no {of.numpy_name} unless jax_enable_x64 is set")
        make: Maker = self.zeros(shape, of, *like.devices())
        return make

    def nearest_type(self, wanted: Type) -> Type:
        return type_of(self.jax.dtypes.canonicalize_dtype(self.jax.numpy.dtype(wanted.numpy_name)))


_KNOWN = (("torch", "Tensor", Torch), ("cupy", "ndarray", CuPy), ("jax", "Array", Jax))
_OTHER = Library()
_adapters: dict[str, Library] = {}


def library_of(array: object) -> Library:
    for name, array_type, adapter in _KNOWN:
        module = sys.modules.get(name)
        if module and isinstance(array, getattr(module, array_type, ())):
            return _adapters.get(name) or _adapters.setdefault(name, adapter(module))
    return _OTHER


def is_on_gpu(value: Any) -> bool:
    """Tells an array on the GPU from a number, which may be a host array of no dimensions."""
    if hasattr(value, "__dlpack_device__"):
        return value.__dlpack_device__()[0] in _views.DLPACK_ON_GPU
    return hasattr(value, "__cuda_array_interface__")
