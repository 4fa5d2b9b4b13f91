"""Each argument, streams, users' operators, tuning, the wheel, and what is refused."""

import contextlib
import copy
import inspect
import operator
import os
import pickle
import pydoc
import shutil
import sys
import weakref
import zipfile
from concurrent.futures import ThreadPoolExecutor
from ctypes import byref, c_size_t, c_void_p
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pytest

import gsum
from arrays import (
    DLPackArray,
    InterfaceArray,
    OldDLPackArray,
    call,
    calls,
    captured,
    new_stream,
    to_host,
    use_device,
)

HOST = np.arange(12, dtype="f4").reshape(3, 4)
X = InterfaceArray(HOST)
emulated = pytest.mark.skipif("GSUM_EMULATED" not in os.environ, reason="it needs the emulator")


def zeros(shape: Any, dtype: str = "f4", **options: Any) -> InterfaceArray:
    return InterfaceArray(np.zeros(shape, dtype), **options)


def test_dtype_or_out_chooses_the_results_type() -> None:
    for dtype in (np.float64, np.dtype("f8"), "float64", "f64", "double", float):
        result = gsum.sum(X, dtype=dtype)
        assert (result.dtype, result.item()) == ("float64", 66)
    assert gsum.sum(X, out=zeros((), "f8")).get() == 66


def test_initial_may_be_a_number_an_array_or_out_itself() -> None:
    assert gsum.sum(X, 0, initial=10).tolist() == [22, 25, 28, 31]
    assert gsum.sum(X, 0, initial=gsum.sum(X)).tolist() == [78, 81, 84, 87]
    out = gsum.sum(X, 0)
    assert gsum.sum(X, 0, initial=out, out=out).tolist() == [24, 30, 36, 42]
    assert gsum.max(zeros(0), initial=np.float32(-1)).item() == -1
    assert gsum.sum(zeros(3, "i4"), initial=2.0).item() == 2


def test_ddof_values_and_no_axes_are_as_in_numpy() -> None:
    assert gsum.var(X, ddof=1).item() == pytest.approx(13)
    assert [a.item() for a in gsum.argmax(InterfaceArray(HOST * 2), values=True)] == [11, 22]
    assert gsum.sum(X, ()).tolist() == HOST.tolist()
    assert gsum.sum(InterfaceArray(np.float32(3))).item() == 3


def test_dot_takes_vectors_with_no_axis_and_matrices_with_none() -> None:
    vector = InterfaceArray(HOST.ravel())
    assert gsum.dot(vector, vector).item() == gsum.dot(X, X, None).item() == 506


def test_bfloat16_comes_by_dlpack_and_its_initial_value_rounds_to_even() -> None:
    x = DLPackArray((HOST.view("u4") >> 16).astype("u2").view("V2"))
    out = DLPackArray(np.zeros((), "V2"))
    bits = gsum.max(x, initial=259, out=out).get().view("u2")
    assert (bits.astype("u4") << 16).view("f4") == 260
    assert gsum.sum(X, dtype="bfloat16").item() == 66


def test_an_unversioned_capsule_is_read() -> None:
    assert gsum.sum(OldDLPackArray(HOST)).get() == 66


def test_a_map_takes_other_arrays_and_parameters() -> None:
    y = np.array([3, 1, 4, 1], "i2")
    how = {"op": "max", "map": 'fabsf(x - y) * p0 /* "\\ # */', "others": [InterfaceArray(y)]}
    for scale in (np.float32(0.5), np.float32(2)):
        got = gsum.reduce(X, 1, parameters=[scale], **how).tolist()
        assert got == (abs(HOST - y) * scale).max(1).tolist()


def test_a_users_reduction_takes_and_gives_structs() -> None:
    code = """struct Input { float a, b; };
    __device__ Input identity() { return {0, 0}; }
    __device__ Input combine(Input p, Input q) { return {p.a + q.a, fmaxf(p.b, q.b)}; }"""
    pairs = InterfaceArray(HOST.reshape(6, 2))
    got = gsum.reduce(pairs, code=code, struct=True, result_fields=2, initial=(100, 0))
    assert got.tolist() == [130, 11]


def test_a_mistake_in_a_map_gives_the_compilers_message() -> None:
    with pytest.raises(gsum.Error, match="no_such_name"):
        gsum.reduce(X, op="sum", map="no_such_name")


def test_a_dlpack_producer_is_told_the_stream() -> None:
    x, stream = DLPackArray(HOST), new_stream()
    for given, told in ((None, 1), (0, 1), (stream, stream)):
        gsum.sum(x, stream=given)
        assert x.asked_for_stream == told


@emulated
def test_only_a_change_of_stream_is_ordered_and_only_dlpack_waits() -> None:
    own = new_stream()
    x, out = InterfaceArray(HOST, own), zeros((), stream=own)

    def waits(array: Any, **how: Any) -> tuple[int, int]:
        before = calls("cuStreamWaitEvent"), calls("*Synchronize")
        gsum.sum(array, **how)
        return calls("cuStreamWaitEvent") - before[0], calls("*Synchronize") - before[1]

    assert gsum.sum(x).__cuda_array_interface__["stream"] == own
    assert waits(x, out=out) == (0, 0)
    assert waits(x, out=out, stream=new_stream()) == (2, 0)
    assert waits(DLPackArray(HOST), out=zeros(())) == (0, 1)


@emulated
def test_an_interface_with_no_stream_is_ordered_as_the_default_stream() -> None:
    out = gsum.sum(X)
    before = calls("cuStreamWaitEvent")
    gsum.sum(X, out=zeros(()), stream=new_stream())
    assert calls("cuStreamWaitEvent") - before == 2
    assert out.__cuda_array_interface__["stream"] == 1


@pytest.mark.parametrize("capturing", ["x's stream", "out's stream", "the given stream"])
def test_a_call_is_in_the_graph_if_any_of_its_streams_is_captured(capturing: str) -> None:
    streams = {name: new_stream() for name in ("x's stream", "out's stream", "the given stream")}
    of_x, of_out, given = streams.values()
    x, out = InterfaceArray(HOST, of_x), zeros((), stream=of_out)
    with captured(streams[capturing]) as replay:
        for _ in range(2):
            gsum.sum(x, initial=out, out=out, stream=given)
    assert out.get() == 0
    replay()
    assert out.get() == 132


def test_the_default_stream_is_refused_during_an_arrays_capture() -> None:
    own = new_stream()
    x, out = InterfaceArray(HOST, own), zeros((), stream=own)
    with captured(own), pytest.raises(ValueError, match="captured"):
        gsum.sum(x, out=out, stream=0)


@emulated
def test_work_runs_on_the_arrays_device() -> None:
    use_device(1)
    far = InterfaceArray(HOST)
    use_device(0)
    result = gsum.sum(far)
    assert (result.device, result.item()) == (1, 66)
    with pytest.raises(ValueError, match="different devices"):
        gsum.sum(far, out=zeros(()))


@emulated
def test_managed_memory_is_on_its_own_device_though_dlpack_says_0() -> None:
    use_device(1)
    x, out, address = DLPackArray(HOST), zeros(()), c_void_p()
    call("cuMemAllocManaged", byref(address), c_size_t(x.size), 1)
    call("cuMemcpyHtoD_v2", address, c_void_p(HOST.ctypes.data), c_size_t(x.size))
    use_device(0)
    x.managed.tensor.data, x.managed.tensor.device[0] = address, 13
    assert gsum.explain(x).device == 1
    assert gsum.sum(x, out=out).get() == 66


def test_a_result_of_the_per_thread_stream_is_safe_in_another_thread() -> None:
    per_thread = SimpleNamespace(ptr=2)
    for total in (gsum.sum(InterfaceArray(HOST, 2)), gsum.sum(X, stream=per_thread)):
        assert total.__cuda_array_interface__["stream"] == 1
        with ThreadPoolExecutor(1) as pool:
            assert pool.submit(total.item).result() == 66


def test_a_result_keeps_its_streams_owner_alive_and_nothing_else() -> None:
    class Stream:
        ptr = new_stream()

    stream, x, plain = Stream(), InterfaceArray(HOST, new_stream()), InterfaceArray(HOST)
    results = [gsum.sum(X, stream=stream), gsum.sum(gsum.sum(x)), gsum.sum(plain)]
    watched = [weakref.ref(owner) for owner in (stream, x, plain)]
    del stream, x, plain
    assert [owner() is not None for owner in watched] == [True, True, False]
    results.clear()
    assert not any(owner() for owner in watched)


def test_a_result_outlives_a_stream_that_was_given_as_a_handle() -> None:
    stream = new_stream()
    total = gsum.sum(X, stream=stream)
    call("cuStreamDestroy_v2", c_void_p(stream))
    assert total.item() == gsum.sum(total).item() == 66
    assert total.__cuda_array_interface__["stream"] != stream


def test_a_result_compares_and_formats_as_its_value() -> None:
    total, columns = gsum.sum(X), gsum.sum(X, 0)
    assert [total == 66, total != 66, total == 65, total != 65] == [True, False, False, True]
    assert total == gsum.sum(X)
    assert f"{total:.2f} {total} {columns}" == "66.00 66.0 [12.0, 15.0, 18.0, 21.0]"


def test_a_result_orders_converts_and_indexes_as_its_value() -> None:
    total = gsum.sum(X)
    for compare in (operator.lt, operator.le, operator.gt, operator.ge):
        for n in (65, 66, 67):
            assert (compare(total, n), compare(n, total)) == (compare(66, n), compare(n, 66))
    assert gsum.max(X) < total
    assert complex(gsum.sum(InterfaceArray(np.array([1 + 2j, 3j])))) == 1 + 5j
    assert "abcdefghijkl"[gsum.argmax(X)] == "l"


def test_printing_a_result_shows_its_values_or_the_first_of_many() -> None:
    assert str(gsum.sum(X, 1, keepdims=True)) == "[[6.0], [22.0], [38.0]]"
    many = gsum.sum(InterfaceArray(np.arange(1001)), ())
    assert str(many) == "[0, 1, 2, 3, 4, 5, ...]"


def test_help_shows_the_arguments_and_no_private_type() -> None:
    for function in (gsum.sum, gsum.dot, gsum.reduce):
        text = pydoc.render_doc(function)
        assert "keepdims" in text
        assert "Request" not in text


def test_reduce_sums_unless_it_is_given_code_or_an_operator() -> None:
    assert gsum.reduce(X, map="x * x").item() == 506
    assert gsum.reduce(X).item() == 66
    assert gsum.reduce(X, op=gsum.max, map="x * x").item() == 121


def test_explain_takes_the_arguments_of_reduce_or_of_the_function() -> None:
    v = InterfaceArray(HOST.ravel())
    assert gsum.reduce(v, op="dot", others=[v]).item() == 506
    call = gsum.explain(v, op="dot", others=[v])
    assert call.problem.startswith("dot f32 12")
    assert call == gsum.explain(v, op="dot", y=v) == gsum.explain(v, op=gsum.dot, others=[v])
    assert gsum.explain(v, op=gsum.max, map="x * x").problem.startswith("max ")
    assert gsum.explain(v, op="argmax", values=True).problem == "argmax f32 12"


def test_an_explained_problem_has_every_argument_in_the_tools_spelling() -> None:
    how = {"others": [zeros(4, "i2"), X], "parameters": [1, np.float32(2)], "map_dtype": "f64"}
    out, source = zeros(3, "f8"), 'x * y + z + p0 + p1 /* "\\\n */'
    assert gsum.explain(X, 1, map=source, skipnan=True, out=out, **how).problem == (
        "sum f32 3x4 axes=1 result=f64 y=i16 y_strides=0,1 z=f32 map_type=f64 parameters=i64,f32 "
        r'''skipnan map="x * y + z + p0 + p1 /* \"\\\n */"'''
    )


def test_another_input_keeps_its_own_strides_when_x_is_transposed() -> None:
    y = HOST.reshape(4, 3)
    assert gsum.dot(InterfaceArray(HOST.T), InterfaceArray(y), None).item() == (HOST.T * y).sum()


def test_any_sequence_or_index_names_axes_and_any_spelling_an_operator() -> None:
    for axis in ([1], range(1, 2), np.int8(-1), (np.array(1),)):
        assert gsum.sum(X, axis).tolist() == [6, 22, 38]
    assert [a.item() for a in gsum.reduce(X, op="aminmax")] == [0, 11]


def test_calls_and_refusals_keep_no_reference() -> None:
    x, y, out = InterfaceArray(HOST), DLPackArray(HOST), zeros(4)
    axis, values = [0], [np.float32(2)]
    how = {"map": "x * y * p0", "others": [y], "parameters": values, "initial": out, "out": out}
    watched = x, y, out, axis, values, values[0], how["others"]
    before = list(map(sys.getrefcount, watched))
    for _ in range(3):
        gsum.reduce(x, axis, **how)
        gsum.explain(x, axis, **how)
        with contextlib.suppress(ValueError):
            gsum.reduce(x, 1, **how)
    assert list(map(sys.getrefcount, watched)) == before


def test_every_reduction_is_exported_and_nothing_private() -> None:
    assert {"Array", "Error", "explain", "reload_tunings", "sum", "reduce"} <= set(gsum.__all__)
    assert {getattr(gsum, name).__module__.partition(".")[0] for name in gsum.__all__} == {"gsum"}


def test_messages_name_pythons_arguments_and_leave_the_users_names_alone() -> None:
    with pytest.raises(gsum.Error, match=r"say so with map_type \(map_dtype in Python\)"):
        gsum.reduce(zeros(3, "i4"), map="x * 0.5")
    with pytest.raises(ValueError, match=r"needs a map and its map_dtype$"):
        gsum.reduce(X, struct=True)
    with pytest.raises(ValueError, match="cannot have a result of type c128"):
        gsum.argmax(X, dtype=complex)
    with pytest.raises(gsum.Error, match="result_type"):
        gsum.reduce(X, map="result_type(x)")


def test_a_struct_result_without_result_fields_is_told_of_it() -> None:
    code = """typedef float2 Input;
    __device__ float2 identity() { return {0, 0}; }
    __device__ float2 combine(float2 a, float2 b) { return {a.x + b.x, a.y + b.y}; }"""
    with pytest.raises(gsum.Error, match="result_fields=N in Python"):
        gsum.reduce(zeros((6, 2)), code=code, struct=True)


def test_every_other_name_of_a_type_is_read_as_numpy_reads_it() -> None:
    known = {np.dtype(letter) for letter in "?bBhHiIlLefdFD"}
    names = [*np.typecodes["All"], *np.sctypeDict, *np.sctypeDict.values()]
    names += [name for dtype in known for name in (dtype.str, dtype.str[1:])]
    names = [n for n in names if n not in ("i8", "u8", "a") and np.dtype(n) in known]
    assert {np.longlong, "q", "f4", "<i8"} <= set(names)
    for name in names:
        assert gsum._types.type_of(name).numpy_name == np.dtype(name).name
    assert gsum.sum(X, dtype=np.longlong).dtype == "int64"


def test_a_scalar_has_an_axis_0() -> None:
    x = InterfaceArray(np.float32(7))
    for axis in (0, -1):
        assert gsum.sum(x, axis).item() == gsum.max(x, axis, keepdims=True).item() == 7
        assert gsum.argmin(x, axis).item() == 0


@pytest.mark.parametrize("ddof", [1.5, 1.0, np.float32(0.25), np.int64(2), -0.5])
def test_ddof_may_be_any_number(ddof: float) -> None:
    host = np.array([1.0, 2, 3, 4])
    assert gsum.var(InterfaceArray(host), ddof=ddof).item() == pytest.approx(host.var(ddof=ddof))


@pytest.mark.parametrize("order", ["C", "F"])
def test_many_dimensions_are_merged(order: str) -> None:
    shape = (2, 1, 3, 2, 2, 2, 1, 2, 3, 2)
    host = np.random.default_rng(2).permutation(576).astype("f4").reshape(shape, order=order)
    x = InterfaceArray(host)
    for axis in (None, (0, 2), (3, 4, 5, 9)):
        assert np.array_equal(to_host(gsum.sum(x, axis)), host.sum(axis))
    out = InterfaceArray(np.zeros((*shape[:5], 1, *shape[6:]), "f4", order))
    assert np.array_equal(gsum.max(x, 5, out=out, keepdims=True).get(), host.max(5, keepdims=True))
    assert gsum.argmax(x).item() == host.argmax()
    row = InterfaceArray(np.array([1, -1], "f4"))
    assert gsum.dot(x, row, None).item() == (host * row.host).sum()
    assert not to_host(gsum.sum(zeros((2,) * 5 + (0,) + (2,) * 5), 5)).any()


@pytest.mark.parametrize("other", ["f4", "bool", "i2", "c8"])
def test_a_dot_of_two_types_is_numpys(other: str) -> None:
    x, y = np.array([0.1, 2.5, -3]), np.array([1, 0, 3], other)
    result = to_host(gsum.dot(InterfaceArray(x), InterfaceArray(y)))
    assert (result.dtype, result) == (x.dot(y).dtype, pytest.approx(x.dot(y), rel=1e-15))


@pytest.mark.parametrize("name", ["i8", "u8", "f16"])
def test_a_type_name_that_numpy_reads_otherwise_is_refused(name: str) -> None:
    with pytest.raises(TypeError, match=f"{np.dtype(name).name} to NumPy"):
        gsum.sum(X, dtype=name)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "float16", "complex64"])
def test_the_recipe_for_a_masked_sum_gives_numpys_value_and_type(dtype: str) -> None:
    host, mask = HOST.astype(dtype), HOST % 3 == 1
    x, y = InterfaceArray(host), InterfaceArray(mask)
    got = gsum.reduce(x, map="y ? x : 0", others=[y], map_dtype=host.dtype)
    expected = np.sum(host, where=mask)
    assert (got.dtype, got.item()) == (expected.dtype.name, expected)


def test_threads_with_no_context_can_call() -> None:
    with ThreadPoolExecutor(4) as pool:
        sums = pool.map(lambda i: gsum.sum(X, initial=i).item(), range(16))
    assert list(sums) == list(range(66, 82))


def test_tune_changes_what_explain_reports() -> None:
    x = InterfaceArray(np.ones(3000, "i2"))
    assert gsum.explain(x, op="max").rung != "tuned"
    row = gsum.tune(x, op=gsum.max, quick=True, budget=1)
    after = gsum.explain(x, op="max")
    assert (after.problem, after.rung, after.config) == ("max i16 3000", "tuned", row["config"])
    assert gsum.max(x).item() == 1


def test_explain_takes_code_for_the_reduction_as_reduce_does() -> None:
    code = """__device__ float identity() { return 0; }
    __device__ float combine(float a, float b) { return fmaxf(a, b); }"""
    assert gsum.explain(X, code=code).problem.startswith("custom ")
    assert gsum.explain(X, map="x * x").problem.startswith("sum ")
    assert gsum.explain(X).problem.startswith("sum ")


def test_the_tuner_is_led_to_pips_nvrtc(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    folder, tuner = tmp_path / "nvidia/cu13/lib", tmp_path / "tuner"
    folder.mkdir(parents=True)
    (folder / "libnvrtc.so.13").touch()
    tuner.write_text("""#!/bin/sh\nprintf '[{"path": "%s"}]' "$LD_LIBRARY_PATH"\n""")
    tuner.chmod(0o755)
    monkeypatch.setattr("gsum._tools.path_of", lambda tool: tuner)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("LD_LIBRARY_PATH", "/first")
    assert gsum.tune(X)["path"].split(":")[:2] == ["/first", str(folder)]


def test_reductions_can_be_inspected_and_pickled() -> None:
    names = "x axis dtype out keepdims initial skipnan stream"
    assert set(names.split()) <= inspect.signature(gsum.sum).parameters.keys()
    assert pickle.loads(pickle.dumps(gsum.argmax)) is gsum.argmax


def test_the_wheel_has_luas_notice_and_no_deleted_module(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    backend = pytest.importorskip("hatchling.build")
    package = shutil.copytree(Path(gsum.__file__).parent, tmp_path / "python/gsum")
    (package / "_deleted.py").touch()
    monkeypatch.chdir(Path(__file__).parents[2])
    monkeypatch.setenv("GSUM_BUILD", str(tmp_path))
    monkeypatch.setattr("subprocess.run", lambda *args, **how: None)  # the copy stands for make's
    name = backend.build_wheel(str(tmp_path))
    with zipfile.ZipFile(tmp_path / name) as wheel:
        assert b"Lua.org" in wheel.read("gsum/LICENSE-Lua.txt")
        assert "gsum/_hooks.py" in wheel.namelist()
        assert wheel.getinfo("gsum/bin/gsum-tune").external_attr >> 16 & 0o100
        assert "gsum/_deleted.py" not in wheel.namelist()


def test_a_host_address_in_the_interface_is_refused() -> None:
    liar = InterfaceArray(HOST)
    liar.address = HOST.ctypes.data
    with pytest.raises(TypeError, match="not in an NVIDIA GPU's memory"):
        gsum.sum(liar)


def described(**entries: Any) -> Any:
    return SimpleNamespace(__cuda_array_interface__=X.__cuda_array_interface__ | entries)


REFUSALS = {
    "no array": (TypeError, "'x'", lambda: gsum.sum(axis=0)),
    "no second array": (TypeError, "'y'", lambda: gsum.dot(X)),
    "an axis given twice": (TypeError, "multiple .* 'axis'", lambda: gsum.sum(X, 0, axis=0)),
    "another function's argument": (TypeError, "'initial'", lambda: gsum.mean(X, initial=0)),
    "an unknown argument": (
        TypeError,
        r"^gsum.sum\(\) .* keyword .* 'dim'",
        lambda: gsum.sum(X, dim=0),
    ),
    "a huge axis": (ValueError, "out of range", lambda: gsum.sum(X, 2**70)),
    "too few strides": (ValueError, "strides", lambda: gsum.sum(described(strides=(4,)))),
    "strides inside elements": (ValueError, "whole", lambda: gsum.sum(described(strides=(6, 4)))),
    "a negative extent": (ValueError, "negative", lambda: gsum.sum(described(shape=(-1,) * 10))),
    "65 dimensions": (ValueError, "at most 64", lambda: gsum.sum(described(shape=(1,) * 65))),
    "a mask": (TypeError, "masked", lambda: gsum.sum(described(mask=X))),
    "stream 0 in an interface": (ValueError, "forbids", lambda: gsum.sum(described(stream=0))),
    "an array for others": (TypeError, "others", lambda: gsum.reduce(X, map="y", others=X)),
    "four others": (ValueError, "limit is 3", lambda: gsum.reduce(X, map="y", others=[X] * 4)),
    "nine parameters": (ValueError, "is 8", lambda: gsum.reduce(X, map="x", parameters=[1] * 9)),
    "a map that is no text": (TypeError, "string", lambda: gsum.reduce(X, map=abs)),
    "a map with a null": (ValueError, "null", lambda: gsum.reduce(X, map="x\0 + 1")),
    "negative fields": (ValueError, "struct", lambda: gsum.reduce(X, result_fields=-61)),
    "fields with gaps": (
        ValueError,
        "contiguous",
        lambda: gsum.reduce(InterfaceArray(HOST.T), struct=True),
    ),
    "a pair with unequal strides": (
        ValueError,
        "same strides",
        lambda: gsum.minmax(X, 0, out=(zeros(4), InterfaceArray(np.zeros(8, "f4")[::2]))),
    ),
    "a mistyped second out": (
        TypeError,
        r"out\[1\] is float16, and must be float32",
        lambda: gsum.minmax(X, out=(zeros(()), zeros((), "f2"))),
    ),
    "a NumPy array": (TypeError, "cupy.asarray", lambda: gsum.sum(HOST)),
    "a number": (TypeError, "and not an int", lambda: gsum.dot(X, 2, 0)),
    "None": (TypeError, "and not None", lambda: gsum.sum(None)),
    "stats with no operators": (ValueError, "call gsum.stats", lambda: gsum.reduce(X, op="stats")),
    "a start for a sum": (ValueError, "^start is only", lambda: gsum.partial(X, start=1)),
    "a list": (TypeError, "and not a list", lambda: gsum.sum([1, 2])),
    "big-endian input": (TypeError, ">f4", lambda: gsum.sum(zeros(2, ">f4"))),
    "an unknown dtype": (TypeError, "no dtype", lambda: gsum.sum(X, dtype="text")),
    "an axis out of range": (ValueError, "axis 2 is out", lambda: gsum.sum(X, 2)),
    "a repeated axis": (ValueError, "repeats", lambda: gsum.sum(X, (1, -1))),
    "a fractional axis": (TypeError, "^axis: .*integer", lambda: gsum.sum(X, 1.0)),
    "a bool for an axis": (TypeError, "axis .* True", lambda: gsum.sum(X, True)),
    "a capsule's wrong axis": (ValueError, "axis 3", lambda: gsum.sum(DLPackArray(HOST), 3)),
    "a host out": (TypeError, "^out: this ndarray", lambda: gsum.sum(X, 0, out=np.zeros(4))),
    "None for y": (TypeError, "^y: ", lambda: gsum.dot(X, None, 0)),
    "None in others": (TypeError, r"^others\[1\]: ", lambda: gsum.reduce(X, others=[X, None])),
    "a dot of one array": (ValueError, r"others=\[y\]", lambda: gsum.reduce(X, op="dot")),
    "one array for both outs": (
        ValueError,
        r"out\[1\] overlaps out\[0\]",
        lambda: gsum.minmax(X, 0, out=(zeros(4),) * 2),
    ),
    "a broadcast out": (
        ValueError,
        "^out overlaps itself",
        lambda: gsum.sum(X, 0, out=described(shape=(4,), strides=(0,))),
    ),
    "a complex initial": (TypeError, "^initial: ", lambda: gsum.sum(X, initial=1j)),
    "a fraction for an integer": (
        ValueError,
        "^initial: 1.5",
        lambda: gsum.sum(zeros(3, "i4"), initial=1.5),
    ),
    "a parameter that is text": (
        TypeError,
        "^parameters: ",
        lambda: gsum.reduce(X, map="p0", parameters=["a"]),
    ),
    "nine dimensions with gaps": (
        ValueError,
        "limit is 8",
        lambda: gsum.sum(InterfaceArray(np.zeros((3,) * 9, "i1")[(slice(2),) * 9])),
    ),
    "a second axis of a scalar": (ValueError, "axis 1 is out", lambda: gsum.sum(zeros(()), 1)),
    "a ddof that is text": (TypeError, "ddof .* not str", lambda: gsum.var(X, ddof="1")),
    "a ddof that is NaN": (ValueError, "ddof", lambda: gsum.var(X, ddof=float("nan"))),
    "an index too narrow": (ValueError, "i8", lambda: gsum.argmax(zeros(200), dtype="int8")),
    "out of another shape": (ValueError, "shape", lambda: gsum.sum(X, 0, out=zeros(3))),
    "out of another dtype": (TypeError, "dtype", lambda: gsum.sum(X, dtype=int, out=zeros(()))),
    "one out for two": (TypeError, "two arrays", lambda: gsum.minmax(X, out=zeros(()))),
    "out on top of x": (ValueError, "overlaps", lambda: gsum.sum(X, (), out=X)),
    "a read-only out": (
        ValueError,
        "read-only",
        lambda: gsum.sum(X, out=zeros((), writable=False)),
    ),
    "a read-only capsule": (
        ValueError,
        "read-only",
        lambda: gsum.sum(X, out=DLPackArray(np.float32(0), writable=False)),
    ),
    "an empty max": (ValueError, "initial", lambda: gsum.max(zeros(0))),
    "a huge initial": (ValueError, "fit", lambda: gsum.max(zeros(0, "i1"), initial=300)),
    "a mistyped initial": (TypeError, "int8", lambda: gsum.sum(X, initial=zeros((), "i1"))),
    "a misshapen initial": (ValueError, "shape", lambda: gsum.sum(X, 0, initial=zeros(3))),
    "the bits of floats": (ValueError, "f32", lambda: gsum.bitwise_or(X)),
    "a misshapen y": (ValueError, "broadcast", lambda: gsum.dot(X, zeros(3), 1)),
    "a dot of matrices with no axis": (ValueError, "matrix product", lambda: gsum.dot(X, X)),
    "an order for norm": (TypeError, "positional", lambda: gsum.norm(X, 1)),
    "a stream that is none": (TypeError, "stream", lambda: gsum.sum(X, stream="main")),
    "a copy of a result": (TypeError, "copied", lambda: copy.copy(gsum.sum(X))),
    "a deep copy of a result": (TypeError, "copied", lambda: copy.deepcopy(gsum.sum(X))),
    "a pickle of a result": (TypeError, "pickled", lambda: pickle.dumps(gsum.sum(X))),
    "a result given to NumPy": (TypeError, "tolist", lambda: np.asarray(gsum.sum(X))),
    "a comparison of many values": (ValueError, "tolist", lambda: gsum.sum(X, 0) == 12),
    "an unknown operator": (ValueError, "median", lambda: gsum.explain(X, op="median")),
    "a float result as an index": (TypeError, "integer", lambda: operator.index(gsum.sum(X))),
    "a negative budget": (ValueError, "^budget", lambda: gsum.tune(X, budget=-1)),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_bad_input_is_refused(case: str) -> None:
    error, message, attempt = REFUSALS[case]
    with pytest.raises(error, match=message):
        attempt()
