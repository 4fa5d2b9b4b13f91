"""Calls on stand-ins for as much of PyTorch and CuPy as gsum touches."""

import contextlib
import ctypes
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace as Space
from typing import Any

import numpy as np
import pytest

import gsum
from arrays import DLPackArray, calls, capsule, new_stream
from arrays import Tensor as Description
from watch import python_calls

HOST = np.arange(12, dtype="f4").reshape(3, 4)
DTYPES = {t.numpy_name: f"torch.{t.numpy_name}" for t in gsum._types.TYPES.values()}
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
    version, is_meta, __torch_dispatch__ = 0, False, None
    shape = property(lambda self: self.host.shape)
    dtype = property(lambda self: DTYPES[self.host.dtype.name])

    def data_ptr(self) -> int:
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


class Parameter(Tensor):
    requires_grad = True


class Subclass(Tensor):
    pass


def empty(shape: tuple[int, ...], dtype: str, device: int = 0) -> Tensor:
    return Tensor(np.full(shape, 99, dtype.removeprefix("torch.")))


def bump(tensor: Tensor) -> None:
    tensor.version += 1


MODES = Space(
    grad=True,
    stream=0,
    device=0,
    transformed=False,
    jit=False,
    dispatch=0,
    before_dispatch=False,
    _current_level=-1,
    unpack_dual=lambda tensor: Space(tangent=getattr(tensor, "tangent", None)),
)
TORCH = Space(
    Tensor=Tensor,
    strided="strided",
    **DTYPES,
    nn=Space(Parameter=Parameter),
    empty=empty,
    is_grad_enabled=lambda: MODES.grad,
    jit=Space(is_tracing=lambda: MODES.jit),
    autograd=Space(graph=Space(increment_version=bump), forward_ad=MODES),
    _C=Space(
        _cuda_getCurrentRawStream=lambda device: MODES.stream,
        _cuda_getDevice=lambda: MODES.device,
        _dynamo=Space(guards=Space(_empty_strided_cuda=lambda shape, _, of: empty(shape, of))),
        _are_functorch_transforms_active=lambda: MODES.transformed,
        _increment_version=lambda t: bump(*t),
        _is_tracing=lambda: MODES.jit,
        _len_torch_dispatch_stack=lambda: MODES.dispatch,
        _dispatch_tls_is_dispatch_key_included=lambda key: getattr(MODES, key),
        DispatchKey=Space(PreDispatch="before_dispatch"),
        _functorch=Space(is_functorch_wrapped_tensor=lambda tensor: MODES.transformed),
    ),
)


@pytest.fixture(autouse=True)
def torch(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setitem(sys.modules, "torch", TORCH)
    monkeypatch.setitem(sys.modules, "gsum.torch", Space(call=lambda *call: "operator"))
    monkeypatch.setattr(gsum._hooks, "with_gradient", lambda *call: "gradient")
    gsum.sum(Tensor(HOST))


@pytest.mark.parametrize("kind", [Tensor, Parameter, Subclass])
def test_out_is_marked_as_written_and_only_a_subclass_runs_python(
    kind: type, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(MODES, "grad", False)
    for step in range(2):
        x, out = kind(HOST + step), kind(np.zeros(4, "f4"))
        with python_calls() as names:
            assert gsum.sum(x, 0, out=out) is out
        assert out.get().tolist() == x.host.sum(0).tolist()
        assert (bool(names), out.version) == (kind is Subclass, 1)


def test_pairs_second_inputs_and_new_sizes_run_no_python() -> None:
    for length in (5, 6):
        x, outs = Tensor(np.arange(length, dtype="f4")), (empty((), "f4"), empty((), "f4"))
        with python_calls() as names:
            results = *gsum.minmax(x), *gsum.argmax(x, values=True), gsum.dot(x, x)
            gsum.minmax(x, out=outs)
        last = length - 1
        assert [r.get() for r in results] == [0, last, last, last, x.host @ x.host]
        assert (names, [(out.get(), out.version) for out in outs]) == ([], [(0, 1), (last, 1)])


def test_a_result_is_made_on_the_inputs_device_whichever_is_current(
    monkeypatch: pytest.MonkeyPatch,
) -> None:
    monkeypatch.setattr(MODES, "device", 1)
    with python_calls() as names:
        assert gsum.sum(Tensor(HOST)).get() == 66
    assert "make" in names


@pytest.mark.skipif("GSUM_EMULATED" not in os.environ, reason="it needs the emulator")
@pytest.mark.parametrize("kind", [Tensor, Subclass])
def test_only_a_stream_other_than_the_current_one_is_ordered(
    kind: type, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(MODES, "stream", new_stream())
    for stream, waits in ((None, 0), (MODES.stream, 0), (0, 2), (new_stream(), 2)):
        before = calls("cuStreamWaitEvent")
        assert gsum.sum(kind(HOST), stream=stream).get() == 66
        assert calls("cuStreamWaitEvent") - before == waits


def test_pytorch_works_without_the_exchange_api() -> None:
    program = """import sys, gsum, test_libraries as t
del t.Tensor.__dlpack_c_exchange_api__
sys.modules["torch"], out = t.TORCH, t.empty((4,), "f4")
print(gsum.sum(t.Tensor(t.HOST.T)).get(), gsum.sum(t.Tensor(t.HOST), 0, out=out).get(), out.version)
"""
    command = [sys.executable, "-c", program]
    printed = subprocess.check_output(command, cwd=Path(__file__).parent, text=True)
    assert printed == "66.0 [12. 15. 18. 21.] 1\n"


def test_calls_that_differ_get_their_own_answers() -> None:
    for _ in range(2):
        for host in (HOST, HOST.T, HOST.reshape(4, 3), HOST.astype("f8")):
            for how in ({}, {"axis": 0}, {"axis": 0, "keepdims": True}):
                assert gsum.sum(Tensor(host), **how).get().tolist() == host.sum(**how).tolist()
        assert gsum.sum(Tensor(HOST), [0]).get().tolist() == HOST.sum(0).tolist()
        assert gsum.sum(Tensor(HOST), initial=1).get() == 67
        assert gsum.max(Tensor(HOST)).get() == 11


def test_norm_takes_its_axis_only_as_a_keyword() -> None:
    for axis in (0, 1, 0, 1):
        x = Tensor(HOST)
        with python_calls() as names:
            assert gsum.norm(x, axis=axis).get() == pytest.approx(np.linalg.norm(HOST, axis=axis))
        assert not names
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
    assert (gsum.sum(x), gsum.dot(Tensor(HOST), x, 0)) == ("gradient", "operator")


@pytest.mark.parametrize("mode", ["jit", "dispatch", "before_dispatch"])
def test_a_known_call_is_passed_on_while_it_is_traced(
    mode: str, monkeypatch: pytest.MonkeyPatch
) -> None:
    tracer = Space(get_innermost_proxy_mode=lambda: mode != "jit")
    monkeypatch.setitem(sys.modules, "torch.fx.experimental.proxy_tensor", tracer)
    monkeypatch.setattr(MODES, mode, True)
    assert gsum.sum(Tensor(HOST)) == "operator"


def test_a_known_call_is_passed_on_while_it_is_transformed(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(MODES, "transformed", True)
    assert gsum.sum(Tensor(HOST)) == "operator"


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
    assert gsum.sum(x) == "operator"


def test_a_known_call_tells_of_a_mistake_that_the_gpu_found_earlier() -> None:
    not_states, out = Tensor(np.zeros(64, "f4")), Tensor(np.zeros((), "f4"))
    library = ctypes.CDLL(str(Path(gsum.__file__).parent / "lib/libgsum.so.0"))
    merge = (ctypes.c_uint64 * 83)()  # a gsum_problem
    assert library.gsum_problem_parse(merge, b"sum f32 2 merge") == 0
    addresses = map(ctypes.c_void_p, (not_states.address, out.address))
    assert library.gsum_reduce(merge, *addresses, None, None) == 0
    out.get()
    with pytest.raises(gsum.Error, match="state"):
        gsum.sum(Tensor(HOST))
    assert gsum.sum(Tensor(HOST)).get() == 66


def test_a_known_call_takes_up_a_pin_after_a_reload() -> None:
    x = Tensor(np.ones(777, "u2"))
    assert gsum.max(x).get() == 1
    before = gsum.explain(x, op="max")
    pin = [gsum._tools.path_of("gsum-db"), "pin", before.problem, "--device=0"]
    subprocess.run(pin, check=True, capture_output=True)
    assert gsum.explain(x, op="max").rung == before.rung != "pinned"
    gsum.reload_tunings()
    assert (gsum.explain(x, op="max").rung, gsum.max(x).get()) == ("pinned", 1)


def test_the_extension_owns_the_constants_that_it_returns() -> None:
    before = sys.getrefcount(None)
    for _ in range(2000):
        gsum._core.use_torch(None, Tensor, Tensor, (), (), *[None] * 5)
    assert sys.getrefcount(None) > before - 1000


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


def test_cupys_arrays_are_read_by_their_layouts(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setitem(sys.modules, "cupy", CUPY)
    for step in range(2):
        for host in (HOST + step, (HOST + step).T):
            x, out = CuPyArray(host), CuPyArray(np.zeros(host.shape[1], "f8"))
            assert gsum.sum(x).get() == host.sum()
            assert gsum.sum(x, 0).get().tolist() == host.sum(0).tolist()
            assert gsum.sum(x, 0, out=out).get().tolist() == host.sum(0).tolist()
    with python_calls() as names:
        gsum.sum(x, 0, out=out)
    assert names == ["current_stream"]
    assert gsum.max(x, [0]).get().tolist() == host.max(0).tolist()
