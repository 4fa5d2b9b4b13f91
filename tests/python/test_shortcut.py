"""Repeated calls, through stand-ins for as much of PyTorch and CuPy as gsum touches."""

import contextlib
import ctypes
import sys
from collections.abc import Iterator
from types import SimpleNamespace as Space
from typing import Any

import numpy as np
import pytest

import gsum
from arrays import DLPackArray, capsule
from arrays import Tensor as Description

HOST = np.arange(12, dtype="f4").reshape(3, 4)
Borrow = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.POINTER(Description))


class Exchange(ctypes.Structure):
    _fields_ = (("version", ctypes.c_uint32 * 2), ("unused", ctypes.c_void_p * 4), ("get", Borrow))


def borrow(tensor: Any, description: Any) -> int:
    description[0] = tensor.managed.tensor
    return 0


class Tensor(DLPackArray):
    exchange = Exchange((1, 3), (None,) * 4, Borrow(borrow))
    __dlpack_c_exchange_api__ = capsule(exchange, b"dlpack_exchange_api")
    is_cuda, is_nested, layout, requires_grad, negated = True, False, "strided", False, False
    version = seen_by_python = 0
    shape = property(lambda self: self.host.shape)
    dtype = property(lambda self: self.host.dtype)

    def data_ptr(self) -> int:
        self.seen_by_python += 1
        return self.address

    def stride(self) -> tuple[int, ...]:
        return tuple(s // self.host.itemsize for s in self.host.strides)

    def get_device(self) -> int:
        return 0

    def is_conj(self) -> bool:
        return False

    def is_neg(self) -> bool:
        return self.negated

    def resolve_conj(self) -> "Tensor":
        return self

    def resolve_neg(self) -> "Tensor":
        return Tensor(-self.host)


def bump(tensor: Tensor) -> None:
    tensor.version += 1


MODES = Space(
    jit=False,
    dispatch=0,
    before_dispatch=False,
    _current_level=-1,
    unpack_dual=lambda tensor: Space(tangent=getattr(tensor, "tangent", None)),
)
TORCH = Space(
    Tensor=Tensor,
    strided="strided",
    float32="f4",
    float64="f8",
    empty=lambda shape, dtype, device: Tensor(np.full(shape, 99, dtype)),
    is_grad_enabled=lambda: True,
    jit=Space(is_tracing=lambda: MODES.jit),
    autograd=Space(graph=Space(increment_version=bump), forward_ad=MODES),
    _C=Space(
        _cuda_getCurrentRawStream=lambda device: 0,
        _increment_version=lambda t: bump(*t),
        _is_tracing=lambda: MODES.jit,
        _len_torch_dispatch_stack=lambda: MODES.dispatch,
        _dispatch_tls_is_dispatch_key_included=lambda key: getattr(MODES, key),
        DispatchKey=Space(PreDispatch="before_dispatch"),
        _functorch=Space(is_functorch_wrapped_tensor=lambda tensor: False),
    ),
)


@pytest.fixture(autouse=True)
def torch(monkeypatch: pytest.MonkeyPatch) -> Iterator[None]:
    monkeypatch.setitem(sys.modules, "torch", TORCH)
    gsum.sum(Tensor(HOST))
    yield
    gsum.reload_tunings()


def test_a_repeated_call_runs_no_python_and_marks_out_as_written() -> None:
    for repeated in (False, True):
        x, out = Tensor(HOST + repeated), Tensor(np.zeros(4, "f4"))
        assert gsum.sum(x, 0, out=out) is out
        assert out.get().tolist() == x.host.sum(0).tolist()
        assert (x.seen_by_python, out.version) == (not repeated, 1)


def test_calls_that_differ_share_no_shortcut() -> None:
    for _ in range(2):
        for host in (HOST, HOST.T, HOST.reshape(4, 3), HOST.astype("f8")):
            for how in ({}, {"axis": 0}, {"axis": 0, "keepdims": True}):
                assert gsum.sum(Tensor(host), **how).get().tolist() == host.sum(**how).tolist()
        assert gsum.sum(Tensor(HOST), [0]).get().tolist() == HOST.sum(0).tolist()
        assert gsum.sum(Tensor(HOST), initial=1).get() == 67
        assert gsum.max(Tensor(HOST)).get() == 11


def test_norm_is_repeated_by_its_keyword_axis_alone() -> None:
    for repeated in (False, True):
        for axis in (0, 1):
            x = Tensor(HOST)
            assert gsum.norm(x, axis=axis).get() == pytest.approx(np.linalg.norm(HOST, axis=axis))
            assert x.seen_by_python == (not repeated)
    with pytest.raises(TypeError, match="positional"):
        gsum.norm(x, 1)


def test_a_known_call_still_minds_gradients_negation_and_overlap() -> None:
    x = Tensor(HOST)
    gsum.sum(x)
    gsum.sum(x, (), out=Tensor(HOST))
    with pytest.raises(ValueError, match="overlaps"):
        gsum.sum(x, (), out=x)
    x.negated = True
    assert gsum.sum(x).get() == -66
    x.negated, x.requires_grad = False, True
    with pytest.raises(TypeError, match="detach"):
        gsum.sum(x)


@pytest.mark.parametrize("mode", ["jit", "dispatch", "before_dispatch"])
def test_a_known_call_is_refused_while_it_is_traced(
    mode: str, monkeypatch: pytest.MonkeyPatch
) -> None:
    tracer = Space(get_innermost_proxy_mode=lambda: mode != "jit")
    monkeypatch.setitem(sys.modules, "torch.fx.experimental.proxy_tensor", tracer)
    monkeypatch.setattr(MODES, mode, True)
    with pytest.raises(TypeError, match="traced"):
        gsum.sum(Tensor(HOST))


def test_a_known_call_minds_a_tangent_and_works_in_other_modes(
    monkeypatch: pytest.MonkeyPatch,
) -> None:
    x = Tensor(HOST)
    with monkeypatch.context() as patch:
        patch.setattr(MODES, "dispatch", 1)
        assert gsum.sum(x).get() == 66
    monkeypatch.setattr(MODES, "_current_level", 0)
    assert gsum.sum(x).get() == 66
    x.tangent = Tensor(HOST)
    with pytest.raises(TypeError, match="tangent"):
        gsum.sum(x)


def test_a_known_call_tells_of_a_mistake_that_the_gpu_found_earlier() -> None:
    not_states, out = Tensor(np.zeros(64, "f4")), Tensor(np.zeros((), "f4"))
    merge = gsum._core.Plan("sum f32 2 merge", 0)
    merge.run(0, not_states.address, out.address, 0, 0, 0, (), ())
    out.get()
    with pytest.raises(gsum.Error, match="state"):
        gsum.sum(Tensor(HOST))
    assert gsum.sum(Tensor(HOST)).get() == 66


def test_a_reload_forgets_the_shortcuts() -> None:
    x = Tensor(HOST)
    gsum.sum(x)
    assert x.seen_by_python == 0
    gsum.reload_tunings()
    gsum.sum(x)
    assert x.seen_by_python == 1


def test_the_extension_owns_the_booleans_that_it_returns() -> None:
    before = sys.getrefcount(False)
    for _ in range(200):
        gsum._core.enable_shortcuts({}, Tensor, None, None, None, ())
    assert sys.getrefcount(False) > before - 100


class CuPyArray(DLPackArray):
    device = Space(id=0)
    data = property(lambda self: Space(ptr=self.address))
    shape = property(lambda self: self.host.shape)
    strides = property(lambda self: self.host.strides)
    dtype = property(lambda self: self.host.dtype)


CUPY = Space(
    ndarray=CuPyArray,
    empty=lambda shape, dtype: CuPyArray(np.full(shape, 99, dtype)),
    cuda=Space(
        get_current_stream=lambda: Space(ptr=0),  # as in CuPy 12, it takes no device
        Device=contextlib.nullcontext,
        runtime=Space(getDevice=lambda: 0),
    ),
)


def test_cupys_calls_are_repeated_by_their_layouts(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setitem(sys.modules, "cupy", CUPY)
    for step in range(2):
        for host in (HOST + step, (HOST + step).T):
            x, out = CuPyArray(host), CuPyArray(np.zeros(host.shape[1], "f8"))
            assert gsum.sum(x).get() == host.sum()
            assert gsum.sum(x, 0).get().tolist() == host.sum(0).tolist()
            assert gsum.sum(x, 0, out=out).get().tolist() == host.sum(0).tolist()
        monkeypatch.setattr(gsum.sum, "gather", None)  # which only a first call needs
    assert gsum.max(x, [0]).get().tolist() == host.max(0).tolist()
