"""Several operators in one pass give what each gives alone."""

from typing import Any

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gsum
from arrays import DLPackArray, InterfaceArray, to_host

gpu = InterfaceArray
X = np.array([[3.0, 1, 4], [1, 5, 9]], "f4")
OPS = [
    *("sum", "prod", "min", "max", "mean", "argmin", "argmax", "any", "all", "count_nonzero"),
    *("sumabs", "sumsq", "norm", "var", "std", "logsumexp", "count", "count_nan", "absmax"),
]


def assert_as_alone(x: Any, ops: list[str], **arguments: Any) -> None:
    for op, got in zip(ops, gsum.stats(x, ops, **arguments), strict=True):
        wanted = to_host(getattr(gsum, op)(x, **arguments))
        np.testing.assert_allclose(to_host(got), wanted, 1e-5, 1e-5, err_msg=op, strict=True)


@given(st.data())
def test_any_set_goes_along_axes_segments_and_keys(data: st.DataObject) -> None:
    random = np.random.default_rng(data.draw(st.integers(0, 1 << 30)))
    x = random.integers(-2, 3, random.integers(1, 30, 2)).astype(random.choice(["i2", "f4", "f8"]))
    axis = int(random.integers(2))
    length = x.shape[axis]
    kind = [
        {},
        {"offsets": gpu(np.sort(random.integers(0, length + 1, 5)))},
        {"keys": gpu(random.integers(-1, 4, length)), "groups": 4},
    ][random.integers(3)]
    mask = gpu(random.random(x.shape) < 0.7) if random.random() < 0.3 else None
    ops = [str(op) for op in random.permutation(OPS)[: random.integers(1, 4)]]
    assert_as_alone(gpu(x), ops, axis=axis, where=mask, **kind)


@pytest.mark.parametrize("kind", ["offsets", "keys"])
def test_sums_by_segment_and_key_are_exact(kind: str) -> None:
    x = gpu(np.array([2.0**100, 1, -(2.0**100), 3, 4], "f4"))
    cuts = {"offsets": gpu(np.array([0, 3, 5]))}
    keys = {"keys": gpu(np.array([0, 0, 0, 1, 1])), "groups": 2}
    arguments: Any = cuts if kind == "offsets" else keys
    got = gsum.stats(x, ["argmax", "sum", "mean"], 0, exact=True, **arguments)
    assert [to_host(each).tolist() for each in got] == [[0, 4], [1, 7], [np.float32(1 / 3), 3.5]]


def test_results_come_in_the_order_asked_for() -> None:
    ops = ["var", gsum.argmax, "min", "any", "mean", "std"]
    results = [to_host(r) for r in gsum.stats(DLPackArray(X), ops, 0, ddof=1, dtype="f8")]
    assert [r.dtype for r in results] == ["f8", "i8", "f8", "bool", "f8", "f8"]
    wanted = X.var(0, ddof=1), X.argmax(0), X.min(0), X.any(0), X.mean(0), X.std(0, ddof=1)
    np.testing.assert_allclose(results, wanted, 1e-6)


def test_out_takes_an_array_for_each() -> None:
    out = gpu(np.zeros(2, "i8")), gpu(np.zeros(2, "f4"))
    assert gsum.stats(gpu(X), ["argmin", "sum"], 1, out=out) == out
    assert [to_host(a).tolist() for a in out] == [[1, 0], [8, 15]]
    with pytest.raises(TypeError, match=r"out\[0\] is float32, and must be int64"):
        gsum.stats(gpu(X), ["argmin", "sum"], 1, out=out[::-1])
    with pytest.raises(ValueError, match="min overlaps the sum"):
        gsum.stats(gpu(X), ["min", "sum"], 1, out=(out[1], out[1]))


def test_every_operator_at_once() -> None:
    ops = [*OPS, "bitwise_and", "bitwise_or", "bitwise_xor"]
    got = dict(zip(ops, gsum.stats(gpu(np.array([3, 1, 7], "i4")), ops), strict=True))
    assert [got[op].item() for op in ("prod", "argmax", "bitwise_xor", "absmax")] == [21, 2, 5, 7]


def test_explain_names_the_set() -> None:
    assert gsum.explain(gpu(X), op="stats", ops=["var", "min"]).problem.endswith(" of=min,var")


@pytest.mark.parametrize(
    ("ops", "arguments", "error", "words"),
    [
        ("min", {}, TypeError, "a tuple or a list"),
        ([], {}, ValueError, "empty"),
        (["min", "min"], {}, ValueError, "once"),
        (["median"], {}, ValueError, "median"),
        (["minmax"], {}, ValueError, "not minmax"),
        (["min", "bitwise_or"], {}, ValueError, "or does not take type f32"),
        (["min"], {"ddof": 1}, ValueError, "without var or std"),
        (["min", "var"], {"exact": True}, ValueError, "var of f32 cannot be exact"),
    ],
)
def test_a_bad_set_is_refused(ops: Any, arguments: Any, error: Any, words: str) -> None:
    with pytest.raises(error, match=words):
        gsum.stats(gpu(X), ops, **arguments)


def test_a_library_with_no_wide_floats_gets_narrow_ones(monkeypatch: pytest.MonkeyPatch) -> None:
    x = InterfaceArray(np.array([1, 2, 6], np.int32))
    wide, narrow = map(gsum._types.type_number, ("float64", "float32"))
    library = gsum._libraries.library_of(x)
    monkeypatch.setattr(library, "nearest_type", lambda type: narrow if type == wide else type)
    found = [to_host(result) for result in gsum.stats(x, ["mean", "var"])]
    assert [result.dtype for result in found] == ["float32", "float32"]
    np.testing.assert_allclose(found, [3, 14 / 3], rtol=1e-6)
    assert to_host(gsum.stats(x, ["max", "mean"])[0]).dtype == "int32"
