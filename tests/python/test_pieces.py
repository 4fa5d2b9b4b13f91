"""Partial states of pieces merge into the whole array's result."""

import math

import numpy as np
import pytest

import gsum
from arrays import InterfaceArray, to_host

HOST = np.random.default_rng(4).normal(size=(12, 3)) * [1e-20, 1, 1e20]


def states(cuts: list[int], **arguments: object) -> InterfaceArray:
    pieces = zip([0, *cuts], np.split(HOST, cuts), strict=True)
    starts = arguments.get("op") == "argmax"
    made = [gsum.partial(InterfaceArray(p), 0, start=n * starts, **arguments) for n, p in pieces]
    return InterfaceArray(np.stack([to_host(state) for state in made]))


def test_an_exact_sum_has_the_same_bits_wherever_it_is_cut() -> None:
    for cuts in ([5], [7]):
        total = gsum.merge(states(cuts, exact=True), "float64", exact=True)
        assert total.tolist() == [math.fsum(column) for column in HOST.T]


def test_the_merge_takes_ddof_values_and_initial() -> None:
    spread = gsum.merge(states([6], op="var"), np.float64, op=gsum.var, ddof=1)
    np.testing.assert_allclose(to_host(spread), HOST.var(0, ddof=1))
    places, values = gsum.merge(states([6], op="argmax"), "f64", op="argmax", values=True)
    assert (places.tolist(), values.tolist()) == (HOST.argmax(0).tolist(), HOST.max(0).tolist())
    dots = states([6], op="dot", others=[InterfaceArray(np.array(2.0))])
    assert (states([6], op="dot", y=InterfaceArray(np.array(2.0))).host == dots.host).all()
    total = gsum.merge(dots, "f64", op="dot", initial=1)
    np.testing.assert_allclose(to_host(total), 2 * HOST.sum(0) + 1)


def test_a_missing_start_is_named() -> None:
    made = InterfaceArray(
        np.stack([to_host(gsum.partial(InterfaceArray(HOST), 0, op="argmax"))] * 2)
    )
    with pytest.raises(gsum.Error, match="Set start for each piece"):
        gsum.synchronize(gsum.merge(made, "f64", op="argmax", values=True)[0])


def test_mistakes_are_named() -> None:
    made = states([6], op="var")
    for kind, text, attempt in (
        (ValueError, "has 24 bytes", lambda: gsum.merge(made, "f64")),
        (
            ValueError,
            "contiguous",
            lambda: gsum.merge(InterfaceArray(made.host[:, ::2]), "f64", op="var"),
        ),
        (TypeError, "must be uint8", lambda: gsum.merge(InterfaceArray(HOST), "f64")),
        (TypeError, "one array", lambda: gsum.merge([made], "f64")),
        (TypeError, "takes no where", lambda: gsum.merge(made, "f64", where=made)),
        (TypeError, "takes no ddof", lambda: gsum.partial(made, op="var", ddof=1)),
        (TypeError, r"partial\(\) got .* 'y' for sum", lambda: gsum.partial(made, y=made)),
        (TypeError, "takes no each", lambda: gsum.partial([made], each=True)),
        (ValueError, "takes one operator", lambda: gsum.partial(made, op="stats")),
    ):
        with pytest.raises(kind, match=text):
            attempt()
