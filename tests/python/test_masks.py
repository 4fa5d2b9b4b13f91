"""Masks, absmax, count_nan and the 8-bit floats agree with NumPy."""

from typing import Any

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gsum
from arrays import DLPackArray, InterfaceArray, to_host

gpu = InterfaceArray
X = np.array([3.0, np.nan, 4, -7, 5, 9], "f4")
MASK = np.array([1, 0, 1, 1, 0, 0], bool)


@given(st.data())
def test_a_mask_broadcasts_along_any_axes(data: st.DataObject) -> None:
    random = np.random.default_rng(data.draw(st.integers(0, 1 << 30)))
    shape = tuple(random.integers(1, 20, random.integers(1, 4)))
    x = random.integers(-9, 10, shape).astype("i4").transpose(random.permutation(len(shape)))
    extents = [n if random.random() < 0.7 else 1 for n in x.shape[random.integers(0, x.ndim) :]]
    mask, axis = random.random(extents) < 0.5, int(random.integers(-x.ndim, x.ndim))
    got = gsum.sum(gpu(x), axis, where=gpu(mask))
    assert np.array_equal(to_host(got), x.sum(axis, where=mask))


def test_absent_elements_are_not_counted() -> None:
    rows, odd = np.arange(8, dtype="f4").reshape(2, 4), np.array([0, 1, 0, 1], bool)
    assert gsum.mean(gpu(rows), 1, where=gpu(odd)).tolist() == [2, 6]
    assert gsum.var(gpu(rows), 1, where=gpu(odd), ddof=1).tolist() == [2, 2]
    assert gsum.argmax(gpu(X), where=gpu(MASK)).item() == 2
    assert gsum.max(gpu(X), where=gpu(np.zeros(6, bool))).item() == -np.inf
    assert gsum.count(gpu(X), where=None).item() == 6


@pytest.mark.parametrize("kept", [False, True])
def test_a_mask_goes_with_keys(kept: bool) -> None:
    keys = gpu(np.array([1, 1, 0, 1, 0, 2]))
    by = {"keys": gsum.group(keys, 3) if kept else keys, "groups": 3, "where": gpu(MASK)}
    assert gsum.sum(gpu(X), **by).tolist() == [4, -4, 0]
    assert gsum.count(**by).tolist() == [1, 2, 0]


@pytest.mark.parametrize(
    ("mask", "error", "words"),
    [
        (gpu(MASK[:4]), ValueError, r"where has shape \(4,\), which does not broadcast"),
        (gpu(MASK.astype("u1")), TypeError, "where must be bool, not uint8"),
        (MASK, TypeError, "where: "),
    ],
)
def test_a_bad_mask_is_named_and_nothing_is_written(mask: Any, error: Any, words: str) -> None:
    out = gpu(np.array(8, "f4"))
    with pytest.raises(error, match=words):
        gsum.sum(gpu(X), where=mask, out=out)
    assert to_host(out) == 8


def test_absmax_and_count_nan() -> None:
    assert gsum.count_nan(gpu(X)).item() == 1
    assert np.isnan(gsum.absmax(gpu(X)).item())
    assert gsum.absmax(gpu(X[:4]), skipnan=True).item() == 7
    assert gsum.absmax(gpu(np.array([5, -128], "i1"))).item() == 128
    assert gsum.absmax(gpu(np.array([-(2**63), 3])), initial=5).item() == 2**63
    counts = gsum.stats(gpu(X), ["count", "count_nan"], skipnan=True, where=True)
    assert [count.item() for count in counts] == [5, 1]


@pytest.mark.parametrize(("kind", "values"), [(10, [1, -448, 2**-9]), (12, [0.5, -np.inf, 2**-16])])
def test_8_bit_floats_come_through_dlpack(kind: int, values: list[float]) -> None:
    x = DLPackArray(np.array([[0x38], [0xFE if kind == 10 else 0xFC], [1]], "u1"))
    x.managed.tensor.kind = kind
    sums = to_host(gsum.sum(x, 1))
    assert sums.dtype == "f4"
    assert sums.tolist() == values
