"""The calls whose derivatives are tested in each framework, and who owns which element in them."""

import os
from typing import Any

import numpy as np

import gsum

IS_EMULATED = "GSUM_EMULATED" in os.environ
RANDOM = np.random.default_rng(3)
X = RANDOM.uniform(0.5, 1.5, (7, 3)) * RANDOM.choice([-1, 1], (7, 3))
SMOOTH = "sum mean prod sumabs sumsq norm var std logsumexp min max absmax".split()  # noqa: SIM905
OPS = [*SMOOTH, "dot", "minmax", "meanvar", "argmax", "stats"]
KEYS, MASK = [2, 0, 2, -1, 0, 1, 1], RANDOM.permutation(21).reshape(7, 3) < 18
# The arguments, and for each result along axis 0, the rows of X that it reduces.
FORMS: dict[str, tuple[dict[str, Any], list[list[int]]]] = {
    "axis": ({"keepdims": True}, [list(range(7))]),
    "mask": ({"keepdims": True, "where": MASK}, [list(range(7))]),
    "offsets": ({"offsets": [1, 3, 6]}, [[1, 2], [3, 4, 5]]),
    "ends": ({"offsets": ([0, 2], [4, 6])}, [[0, 1, 2, 3], [2, 3, 4, 5]]),
    "bags": ({"offsets": [0, 3, 6], "indices": [4, 1, 4, 0, 1, 6, 99]}, [[4, 1, 4], [0, 1, 6]]),
    "keys": ({"keys": KEYS, "groups": 3}, [[1, 4], [5, 6], [0, 2]]),
    "grouping": ({"keys": KEYS, "groups": 3}, [[1, 4], [5, 6], [0, 2]]),
}
# Each kernel is slow to compile for the emulator, so there a pair has a plain form or a plain op.
CASES = [
    (op, form)
    for op in OPS
    for form in FORMS
    if not IS_EMULATED or "GSUM_TEST_EXAMPLES" in os.environ or form == "axis" or op == "sumsq"
]


def arguments(form: str, to_array: Any) -> dict[str, Any]:
    def convert(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(convert, value))
        return to_array(np.asarray(value)) if isinstance(value, list | np.ndarray) else value

    return {name: convert(value) for name, value in FORMS[form][0].items()}


def call(op: str, form: str, x: Any, given: dict[str, Any]) -> tuple[Any, ...]:
    """Gives the results that have derivatives."""
    if form == "grouping":
        given = {"keys": gsum.group(given["keys"], given["groups"])}
    if op == "dot":
        return (gsum.dot(x, x[0] * 2, 0, **given),)
    if op == "argmax":
        return (gsum.argmax(x, 0, values=True, **given)[1],)
    if op == "stats":
        return gsum.stats(x, ["max", "sumsq", "argmin"], 0, **given)[:2]
    results = getattr(gsum, op)(x, axis=0, **given)
    return results if isinstance(results, tuple) else (results,)
