"""A list of arrays gives what NumPy gives for each of them, or for all of them joined."""

import math
import os
import sys
from fractions import Fraction
from typing import Any

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gsum
from arrays import DLPackArray, InterfaceArray, calls, captured, new_stream, to_host, use_device

gpu = InterfaceArray
emulated = pytest.mark.skipif("GSUM_EMULATED" not in os.environ, reason="needs the emulator")
NUMPY = {name: getattr(np, name) for name in ("sum", "max", "mean", "var", "argmin")}
NUMPY |= {"norm": np.linalg.norm, "count_nonzero": np.count_nonzero}
A, B = np.arange(6, dtype="f4").reshape(2, 3), np.array([7, -8], "f4")


def draw_array(random: np.random.Generator, dtype: str) -> np.ndarray:
    shape = random.integers(1, 30, random.integers(0, 4))
    x = np.asarray(random.integers(-9, 10, shape)).astype(dtype)
    steps = (slice(None, None, random.choice([1, 1, -1, 2])) for _ in shape)
    return x[(*steps, ...)].transpose(random.permutation(x.ndim))


def joined(arrays: list[np.ndarray]) -> np.ndarray:
    return np.concatenate([a.ravel() for a in arrays])


@pytest.mark.parametrize("dtypes", [["f4"], ["f4", "i2", "f8"]], ids=["one type", "three types"])
@given(st.data())
def test_any_layouts_agree_with_numpy(dtypes: list[str], data: st.DataObject) -> None:
    random = np.random.default_rng(data.draw(st.integers(0, 1 << 30)))
    arrays = [draw_array(random, dtypes[n % len(dtypes)]) for n in range(random.integers(3, 20))]
    op, each = str(random.choice(list(NUMPY))), bool(random.integers(2))
    got = to_host(getattr(gsum, op)([gpu(a) for a in arrays], each=each))
    common = [a.astype(np.result_type(*dtypes)).ravel() for a in arrays]
    wanted = np.array([NUMPY[op](a) for a in common]) if each else NUMPY[op](joined(common))
    np.testing.assert_allclose(got, wanted, 1e-5, 1e-6, err_msg=op, strict=True)


def test_empty_arrays_have_their_own_results() -> None:
    arrays = [gpu(a) for a in (np.zeros(0, "f4"), A, np.zeros((3, 0), "f4"), B)]
    assert gsum.max(arrays, each=True).tolist() == [-math.inf, 5, -math.inf, 7]
    assert gsum.max(tuple(arrays)).item() == 7
    assert gsum.max(arrays[::2], initial=2).item() == 2


def test_stats_masks_out_and_pairs_of_lists() -> None:
    arrays, masks = [DLPackArray(A), DLPackArray(B)], [gpu(np.array([1, 0, 1], "?")), gpu(B < 0)]
    least, mean = gsum.stats(arrays, ["min", "mean"], where=masks, each=True)
    assert (to_host(least).tolist(), to_host(mean).tolist()) == ([0, -8], [2.5, -8])
    out = gpu(np.zeros(4, "f4")[::-2])
    assert gsum.dot(arrays, [gpu(A), gpu(np.float32(2))], each=True, out=out) is out
    assert to_host(out).tolist() == [55, -2]


def test_mixed_types_join_as_numpy_joins_them() -> None:
    hosts = [np.array([1, 9], "f2"), A, np.array([9.5, -3], "f2"), np.array([9.5], "f4")]
    arrays = [gpu(a) for a in hosts]
    index, value = gsum.argmax(arrays, values=True)
    assert (index.item(), value.item()) == (joined(hosts).argmax(), 9.5)
    assert gsum.var(arrays, ddof=1).item() == pytest.approx(joined(hosts).var(ddof=1))
    assert gsum.sum(arrays, initial=100).item() == 100 + joined(hosts).sum()
    assert gsum.sum(arrays, initial=100, each=True).tolist() == [110, 115, 106.5, 109.5]


def test_mixed_types_with_no_elements_are_refused_at_once() -> None:
    with pytest.raises(ValueError, match="empty"):
        gsum.max([gpu(np.zeros(0, t)) for t in ("f4", "f8")])


def test_mixed_types_refuse_a_narrow_count_or_a_rounded_exact_sum_before_any_write() -> None:
    arrays, out = [gpu(np.ones(3, "f4")), gpu(np.ones(200, "f8"))], gpu(np.array([7, 7], "i1"))
    with pytest.raises(ValueError, match="narrow"):
        gsum.count(arrays, each=True, out=out)
    assert to_host(out).tolist() == [7, 7]
    with pytest.raises(TypeError, match="64-bit"):
        gsum.sum([gpu(np.array([2**53 + 1], "i8")), gpu(np.array([-1], "f8"))], exact=True)


@pytest.mark.parametrize("step", [1, -1])
def test_an_out_that_is_in_a_list_of_mixed_types_is_refused_before_any_write(step: int) -> None:
    out = gpu(np.array([7, 7], "f8")[::step])
    with pytest.raises(ValueError, match="overlaps"):
        gsum.sum([gpu(B), out], each=True, out=out)
    assert to_host(out).tolist() == [7, 7]
    assert to_host(gsum.sum([gpu(B), gpu(np.ones(3))], each=True, out=out)).tolist() == [-1, 3]


def test_exact_stats_of_mixed_types_may_have_an_inexact_operator() -> None:
    arrays = [gpu(np.array([2.0**30, 1], "f4")), gpu(np.array([-(2.0**30)], "f8"))]
    total, spread = gsum.stats(arrays, ["sum", "var"], exact=True)
    assert total.item() == 1
    assert spread.item() == pytest.approx(np.var([2.0**30, 1, -(2.0**30)]))


def test_mixed_types_are_masked_and_skip_nans() -> None:
    arrays = [gpu(np.array([np.nan, 1, 50], "f2")), gpu(np.array([3, 70], "i1")), gpu(B)]
    masks = [gpu(np.array(m, "?")) for m in ([1, 1, 0], [1, 0], [1])]
    assert gsum.mean(arrays, where=masks, skipnan=True).item() == (1 + 3 + 7 - 8) / 4
    counts, sums = gsum.stats(arrays, ["count", "sum"], where=masks, skipnan=True, each=True)
    assert (counts.tolist(), sums.tolist()) == ([1, 1, 2], [1, 3, -1])


def test_stats_of_mixed_types_merges_each_operator() -> None:
    hosts = [np.array([1, 9], "f2"), A, np.array([-3, 2], "i2")]
    ops = ["argmin", "mean", "var", "count", "max"]
    got = [r.item() for r in gsum.stats([gpu(a) for a in hosts], ops, ddof=1)]
    x = joined(hosts)
    assert got == pytest.approx([x.argmin(), x.mean(), x.var(ddof=1), x.size, x.max()])


def test_exact_stats_are_exact_for_each_array_and_for_all() -> None:
    arrays = [gpu(np.array(a, "f4")) for a in ([2.0**100, 3, -(2.0**100)], [2.0**-100, 1, -1])]
    sums, least = gsum.stats(arrays, ["sum", "min"], exact=True, each=True)
    assert (sums.tolist(), least.tolist()) == ([3, 2.0**-100], [-(2.0**100), -1])
    mixed = [*arrays, gpu(np.array([-3], "f2"))]
    assert gsum.stats(mixed, ["sum", "min"], exact=True)[0].item() == 2.0**-100


def test_an_exact_sum_does_not_depend_on_how_its_elements_are_split() -> None:
    random = np.random.default_rng(1)
    x = (random.normal(size=9000) * 2.0 ** random.integers(-30, 30, 9000)).astype("f8")
    wanted = float(sum(Fraction(v) ** 2 for v in x))
    for count in 1, 7, 300:
        pieces = np.split(x, np.sort(random.integers(0, x.size, count - 1)))
        assert gsum.sumsq([gpu(p) for p in pieces], exact=True).item() == wanted


@emulated
def test_new_lists_take_one_launch_for_each_type_and_no_compile_or_wait() -> None:
    def costs(sizes: list[int], dtypes: list[str]) -> list[int]:
        arrays = [gpu(np.ones(n, dtypes[i % len(dtypes)])) for i, n in enumerate(sizes)]
        out, patterns = gpu(np.zeros(len(sizes), "f4")), ("cuLaunch*", "nvrtc*", "cu*Synchronize")
        before = [calls(p) for p in patterns]
        gsum.sum(arrays, each=True, out=out)
        spent = [calls(p) - n for p, n in zip(patterns, before, strict=True)]
        assert to_host(out).tolist() == sizes
        return spent

    costs([1, 2], ["f4"]), costs([1, 2], ["f4", "f2"])
    assert costs([30000, 0, 5] * 400, ["f4"]) == [1, 0, 0]
    assert costs([4, 50, 600], ["f2", "f4"]) == [2, 0, 0]


def test_a_graph_keeps_its_list() -> None:
    stream = new_stream()
    arrays, out = [gpu(A, stream), gpu(B, stream)], gpu(np.zeros(2, "f4"), stream)
    with captured(stream) as replay:
        gsum.sum(arrays, each=True, out=out)
    assert gsum.sum(arrays[::-1], each=True).tolist() == [-1, 15]
    assert to_host(out).tolist() == [0, 0]
    replay()
    assert to_host(out).tolist() == [15, -1]


def test_a_call_keeps_no_reference() -> None:
    arrays = [DLPackArray(A.T), gpu(B)]
    before = [sys.getrefcount(a) for a in arrays]
    gsum.sum(arrays * 600)
    assert [sys.getrefcount(a) for a in arrays] == before


def test_explain_names_the_list() -> None:
    assert gsum.explain([gpu(A), gpu(B)], op="norm", each=True).problem == "norm f32 2 list=each"


@emulated
def test_an_array_on_another_device_is_named() -> None:
    use_device(1)
    foreign = gpu(B)
    use_device(0)
    with pytest.raises(ValueError, match=r"x\[2\]: it is on device 1"):
        gsum.sum([gpu(A), gpu(B), foreign])


@pytest.mark.parametrize(
    ("last", "arguments", "error", "words"),
    [
        (B, {}, TypeError, r"x\[1\]: this ndarray is not in"),
        (None, {}, TypeError, r"x\[1\]: .* not None"),
        (gpu(B), {"axis": 0}, TypeError, "no axis"),
        (gpu(B), {"where": gpu(B > 0)}, TypeError, "where must be one too"),
        (gpu(B), {"where": [gpu(A > 0)]}, ValueError, "where has 1 arrays, and x has 2"),
        (gpu(B), {"where": [gpu(A > 0)] * 2}, ValueError, r"where\[1\]: .* does not broadcast"),
        (gpu(B), {"where": [gpu(A > 0), gpu(B)]}, TypeError, r"where\[1\] is float32"),
        (gpu(B.astype("f8")), {"map": "x"}, TypeError, "one dtype"),
    ],
)
def test_a_mistake_writes_nothing(last: Any, arguments: Any, error: Any, words: str) -> None:
    out = gpu(np.full(2, 99, "f4"))
    with pytest.raises(error, match=words):
        gsum.reduce([gpu(A), last], each=True, out=out, **arguments)
    assert to_host(out).tolist() == [99, 99]


def test_each_needs_a_list_and_a_list_needs_an_array() -> None:
    with pytest.raises(TypeError, match="needs a list"):
        gsum.sum(gpu(A), each=True)
    with pytest.raises(ValueError, match="empty list"):
        gsum.sum([])
