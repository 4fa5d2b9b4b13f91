"""With exact=True, a result is the one that rational arithmetic gives, rounded once."""

import math
import os
import subprocess
import sys
from collections.abc import Callable, Iterable
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

import gsum
from arrays import InterfaceArray, to_host

ROWS, COLUMNS = 3, 8
TERMS: dict[str, Callable[[Fraction, Fraction], Fraction]] = {
    "sum": lambda x, _: x,
    "mean": lambda x, _: x / COLUMNS,
    "sumabs": lambda x, _: abs(x),
    "sumsq": lambda x, _: x * x,
    "dot": lambda x, y: x * y,
}


def rounded(total: Fraction, dtype: str) -> float:
    info, size = np.finfo(dtype), abs(total)
    power = size.numerator.bit_length() - size.denominator.bit_length()
    power -= Fraction(2) ** power > size
    unit = Fraction(2) ** (max(power, info.minexp) - info.nmant)
    nearest = round(size / unit) * unit
    magnitude = math.inf if nearest > float(info.max) else float(nearest)
    return -magnitude if total < 0 else magnitude


def fractions(row: Iterable[float]) -> list[Fraction]:
    return [Fraction(float(value)) for value in row]


def rows_of(dtype: str) -> st.SearchStrategy[list[float]]:
    """Powers of two make ties, and in half of the rows most values cancel."""
    info = np.finfo(dtype)
    power = st.integers(info.minexp - info.nmant, info.maxexp - 1).map(lambda n: 2.0**n)
    value = st.floats(width=info.bits, allow_nan=False, allow_infinity=False) | power
    row = st.lists(value, min_size=COLUMNS, max_size=COLUMNS)
    return row | row.map(lambda r: r[:5] + [-v for v in r[:3]])


@pytest.mark.parametrize(
    ("name", "dtype", "result"),
    [
        ("sum", "float32", "float32"),
        ("sum", "float64", "float16"),
        ("mean", "float64", "float64"),
        ("sumabs", "float16", "float32"),
        ("sumsq", "float32", "float64"),
        ("dot", "float64", "float64"),
    ],
)
@seed(int(os.environ.get("GSUM_TEST_SEED", 1)))
@settings(max_examples=40)  # they share one kernel
@given(data=st.data())
def test_the_answer_is_the_rounded_fraction(
    name: str, dtype: str, result: str, data: st.DataObject
) -> None:
    matrix = st.lists(rows_of(dtype), min_size=ROWS, max_size=ROWS)
    inputs = [np.array(data.draw(matrix), dtype) for _ in range(1 + (name == "dot"))]
    totals = [
        sum(map(TERMS[name], fractions(x), fractions(y)), Fraction())
        for x, y in zip(inputs[0], inputs[-1], strict=True)
    ]
    got = getattr(gsum, name)(*map(InterfaceArray, inputs), 1, dtype=result, exact=True)
    assert [v.hex() for v in to_host(got).tolist()] == [rounded(t, result).hex() for t in totals]


def test_a_map_an_initial_value_and_skipnan_are_exact_too() -> None:
    x = InterfaceArray(np.array([2.0**500, math.nan, 2.0**-500, 1, -1]))
    how = {"initial": -(2.0**501), "skipnan": True, "exact": True}
    assert gsum.reduce(x, op="sum", map="2 * x", **how).item() == 2.0**-499


def test_integers_need_not_wrap_on_their_way_to_a_float() -> None:
    large = InterfaceArray(np.full(4, 2**62))
    assert gsum.sum(large, dtype="float64", exact=True).item() == 2.0**64
    assert gsum.reduce(large, op="prod", map_dtype="float64").item() == 2.0**248


def test_an_operator_that_is_exact_already_takes_it() -> None:
    assert gsum.argmax(InterfaceArray(np.array([1.0, 3, 2])), exact=True).item() == 1


@pytest.mark.parametrize("name", ["prod", "norm", "var", "std", "meanvar", "logsumexp"])
def test_any_other_operator_refuses_it_by_name(name: str) -> None:
    with pytest.raises(ValueError, match=rf"(?=.*\b{name}\b).*exact"):
        getattr(gsum, name)(InterfaceArray(np.ones(3)), exact=True)


def test_an_exact_call_can_be_explained() -> None:
    call = gsum.explain(InterfaceArray(np.ones((ROWS, COLUMNS), "f4")), 1, exact=True)
    assert "exact" in call.problem.split()
    assert "method=" in call.config


@pytest.mark.parametrize(("setting", "word"), [("1", " exact"), ("0", "")])
def test_an_explanation_says_where_the_environment_makes_it_exact(setting: str, word: str) -> None:
    program = """import arrays, gsum, numpy
for op in ("sum", "var"):
    print(gsum.explain(arrays.InterfaceArray(numpy.ones(3)), op=op).problem)"""
    path = f"{Path(__file__).parent}:{os.environ.get('PYTHONPATH', '')}"
    environment = {**os.environ, "GSUM_EXACT": setting, "PYTHONPATH": path}
    printed = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert printed == f"sum f64 3{word}\nvar f64 3\n"
