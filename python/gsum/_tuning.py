"""Tunes and explains the call that would be made on an array."""

import json
import math
import os
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any

from . import _tools
from ._core import Error, reload_tunings
from ._libraries import direct
from ._named import reduction_for
from ._signatures import Axis, Operator

_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})


@dataclass(frozen=True)
class Explanation:
    """Which kernel a call runs, and why."""

    problem: str  # as gsum-tune, gsum-db and gsum-gen take it
    device: int
    config: str
    rung: str
    reason: str
    bytes: int
    workspace_bytes: int

    def __str__(self) -> str:
        return f"{self.problem} on device {self.device}\nruns {self.config}\n{self.reason}"


def with_sources(problem: str, map: str | None, code: str | None) -> str:
    """A problem's whole text form."""
    for word, source in (("map", map), ("code", code)):
        problem += "" if source is None else f' {word}="{source.translate(_ESCAPES)}"'
    return problem


def _explained(
    caller: str, x: Any, axis: Axis, op: Operator, arguments: dict[str, Any]
) -> Explanation:
    function, arguments = reduction_for(caller, op, arguments)
    with direct:
        problem, sources, *rest = function._explain(x, axis=axis, **arguments)
    return Explanation(with_sources(problem, *sources), *rest)


def explain(
    x: Any = None, axis: Axis = None, *, op: Operator = None, **arguments: Any
) -> Explanation:
    """Says what reduce(x, axis, op=op, **arguments) would run.

    It also takes the arguments of op's own function, such as y for dot.
    """
    if os.environ.get("GSUM_EXACT", "").lower() not in ("", "0", "false", "no", "off"):
        with suppress(ValueError):  # as in libgsum, what cannot be exact stays as it is
            return _explained("explain", x, axis, op, {**arguments, "exact": True})
    return _explained("tune", x, axis, op, arguments)


def _tuners_environment() -> dict[str, str]:
    """This process may have its NVRTC from a folder of pip's that only sys.path leads to."""
    found = (file for entry in sys.path for file in Path(entry).glob("nvidia/*/lib/libnvrtc.so*"))
    folders = [os.environ.get("LD_LIBRARY_PATH"), *(str(file.parent.absolute()) for file in found)]
    return {**os.environ, "LD_LIBRARY_PATH": ":".join(dict.fromkeys(filter(None, folders)))}


def tune(
    x: Any,
    axis: Axis = None,
    *,
    op: Operator = None,
    quick: bool = False,
    force: bool = False,
    budget: float | None = None,
    **arguments: Any,
) -> dict[str, Any]:
    """Tunes the call that explain would describe, stores the winner, and uses it from now on.

    gsum-tune runs in another process, on data of its own, so the GPU needs room for a second x.
    quick is a short search, force repeats an earlier one, and budget is a limit in seconds.
    Gives the problem's row of `gsum-tune --json`.
    """
    if isinstance(budget, Real) and not 0.001 <= float(budget) < math.inf:
        raise ValueError(f"budget must be a finite number of seconds, from 0.001, not {budget}")
    call = explain(x, axis, op=op, **arguments)
    options = ["--quick"] * quick + ["--force"] * force
    options += [] if budget is None else [f"--budget={budget}"]
    command = [str(_tools.path_of("gsum-tune")), "--json", f"--device={call.device}", *options]
    ended = subprocess.run(
        [*command, call.problem], capture_output=True, errors="replace", env=_tuners_environment()
    )
    reload_tunings()
    if ended.returncode != 0:
        failure = ValueError if ended.returncode == 2 else Error
        raise failure(ended.stderr.strip() or f"gsum-tune ended with status {ended.returncode}")
    row: dict[str, Any] = json.loads(ended.stdout)[0]
    return row
