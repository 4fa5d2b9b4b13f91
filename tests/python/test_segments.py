"""Segments and runs agree with NumPy, one slice at a time."""

from typing import Any

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gsum
from arrays import DLPackArray, InterfaceArray, captured, new_stream, to_host

gpu = InterfaceArray
X = np.arange(1.0, 11.0, dtype="f4")
OFFSETS = np.array([0, 3, 3, 10])


def by_slices(function: Any, x: Any, axis: int, begins: Any, ends: Any) -> Any:
    parts = (np.take(x, range(b, e), axis) for b, e in zip(begins, ends, strict=True))
    return np.stack([function(part, axis=axis) for part in parts], axis)


@given(st.data())
def test_any_axis_of_any_view_may_be_cut_and_gathered(data: st.DataObject) -> None:
    random = np.random.default_rng(data.draw(st.integers(0, 1 << 30)))
    shape = tuple(random.integers(1, 30, random.integers(1, 4)))
    x = random.integers(-9, 10, shape).astype("i4").transpose(random.permutation(len(shape)))
    x = x[:: random.choice([1, 2, -1])]
    axis = int(random.integers(-x.ndim, x.ndim))
    indices = random.integers(0, x.shape[axis], 50).astype("u2") if random.random() < 0.5 else None
    seen = x if indices is None else np.take(x, indices, axis)
    offsets = np.sort(random.integers(0, seen.shape[axis] + 1, 9))
    got = gsum.sum(
        gpu(x), axis, offsets=gpu(offsets), indices=None if indices is None else gpu(indices)
    )
    assert np.array_equal(to_host(got), by_slices(np.sum, seen, axis, offsets[:-1], offsets[1:]))


def test_an_empty_segment_gives_the_initial_value_or_the_identity() -> None:
    x, offsets = gpu(-X), gpu(OFFSETS)
    assert gsum.max(x, offsets=offsets).tolist() == [-1, -np.inf, -4]
    assert gsum.max(x, offsets=offsets, initial=-2).tolist() == [-1, -2, -2]
    assert gsum.min(gpu(X.astype("u1")), offsets=offsets).tolist() == [1, 255, 4]
    assert gsum.argmin(x, offsets=offsets).tolist() == [2, -1, 9]
    np.testing.assert_equal(to_host(gsum.mean(x, offsets=offsets)), [-2, np.nan, -7])


def test_begins_and_ends_may_be_the_columns_of_one_array() -> None:
    pairs = np.array([[5, 9], [0, 10], [2, 2]], "i4")
    got = gsum.sum(gpu(X), offsets=(gpu(pairs[:, 0]), gpu(pairs[:, 1])))
    assert got.tolist() == [30, 55, 0]


def test_other_inputs_have_an_element_for_each_index() -> None:
    table, indices = np.arange(12.0).reshape(4, 3), np.array([3, 0, 3, 1, 2])
    weights = np.array([[1.0], [2], [3], [4], [5]])
    cut = {"offsets": gpu(np.array([0, 2, 5])), "indices": gpu(indices)}
    got = gsum.dot(gpu(table), gpu(weights), 0, **cut)
    assert np.array_equal(to_host(got), np.add.reduceat(table[indices] * weights, [0, 2]))
    places, values = gsum.argmax(gpu(table), 0, values=True, **cut)
    assert (places.tolist(), values.tolist()) == ([[3] * 3] * 2, [[9, 10, 11]] * 2)
    with pytest.raises(ValueError, match=r"broadcast to \(5, 3\)"):
        gsum.dot(gpu(table), gpu(table), 0, **cut)


def test_results_may_be_added_to_a_strided_out() -> None:
    out = gpu(np.ones((2, 3), "f4").T)
    gsum.sum(gpu(np.stack([X, -X], 1)), 0, offsets=gpu(OFFSETS), out=out, initial=out)
    assert out.get().tolist() == [[7, -5], [1, 1], [50, -48]]


def test_an_array_of_many_dimensions_keeps_its_cut_axis() -> None:
    x = np.arange(2**9).reshape((2,) * 4 + (1,) + (2,) * 5)
    got = gsum.sum(gpu(x), 4, offsets=gpu(np.array([0, 1, 1])))
    assert np.array_equal(to_host(got), np.concatenate([x, 0 * x], 4))


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"offsets": [0, 3, 10]}, TypeError, "offsets must be an array on the GPU"),
        ({"offsets": [0, 10]}, TypeError, "offsets must be an array on the GPU"),
        ({"offsets": OFFSETS}, TypeError, "offsets: .* not in an NVIDIA GPU"),
        ({"offsets": gpu(X)}, TypeError, "offsets must hold integers, not float32"),
        ({"offsets": gpu(OFFSETS[:0])}, ValueError, r"n \+ 1 offsets"),
        ({"offsets": gpu(OFFSETS[None])}, ValueError, "offsets must be a vector"),
        ({"offsets": (gpu(OFFSETS), gpu(OFFSETS[1:]))}, ValueError, "same length"),
        ({"offsets": (gpu(OFFSETS), gpu(X))}, TypeError, r"offsets\[1\] must hold integers"),
        ({"indices": gpu(OFFSETS)}, TypeError, "indices needs offsets"),
        ({"offsets": gpu(OFFSETS), "axis": ()}, ValueError, "give one axis"),
        ({"offsets": gpu(OFFSETS), "out": gpu(X)}, ValueError, r"the result \(3,\)"),
    ],
)
def test_bad_segments_are_refused(arguments: dict[str, Any], error: type, words: str) -> None:
    with pytest.raises(error, match=words):
        gsum.sum(gpu(X), **arguments)


def test_a_bad_offset_is_raised_by_whatever_waits_first() -> None:
    x, bad = gpu(X), np.array([0, 4, 2])
    result = gsum.sum(x, offsets=gpu(bad))
    with pytest.raises(gsum.Error, match=r"offsets\[2\]"):
        result.tolist()
    result = gsum.sum(x, offsets=gpu(bad))
    with pytest.raises(gsum.Error, match=r"offsets\[2\]"):
        gsum.synchronize(x)
    gsum.synchronize(x)
    with pytest.raises(gsum.Error, match=r"indices\[1\]"):
        gsum.sum(DLPackArray(X), offsets=gpu(bad[::2]), indices=gpu(np.array([0, 10])))


@pytest.mark.parametrize("keys", [[], [5], [1] * 129, [4, 4, 2, 4, 4, 4]])
def test_runs_give_the_unique_keys_and_offsets_for_a_reduction(keys: list[int]) -> None:
    host = np.array(keys, "i2")
    starts = [i for i in range(len(keys)) if i == 0 or keys[i] != keys[i - 1]]
    unique, offsets = gsum.runs(gpu(host))
    assert (unique.tolist(), offsets.tolist()) == (host[starts].tolist(), [*starts, len(keys)])
    counts = gsum.count_nonzero(gpu(host), offsets=offsets)
    assert counts.tolist() == np.diff([*starts, len(keys)]).tolist()


def test_runs_take_a_view_and_a_dtype_but_no_matrix_and_no_capture() -> None:
    unique, offsets = gsum.runs(gpu(np.array([1, 1, 2, 3])[::-1]), dtype="i4")
    assert (unique.tolist(), to_host(offsets).dtype) == ([3, 2, 1], np.int32)
    with pytest.raises(ValueError, match="keys must be a vector"):
        gsum.runs(gpu(OFFSETS[None]))
    with pytest.raises(ValueError, match=r"call gsum\.runs"):
        gsum.reduce(gpu(OFFSETS), op="runs")
    stream = new_stream()
    keys = gpu(OFFSETS, stream)
    with captured(stream), pytest.raises(ValueError, match="cannot be captured"):
        gsum.runs(keys)


def test_explain_names_the_segments() -> None:
    call = gsum.explain(gpu(X), offsets=gpu(OFFSETS), indices=gpu(OFFSETS.astype("u1")))
    assert call.problem == "sum f32 10 segments=3 offset_type=i64 indices=4 index_type=u8"
