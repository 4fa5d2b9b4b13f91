"""What runs in the processes that use the GPU: one that measures, and others that only compile."""

import contextlib
import functools
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import green
import peers
import pins
from libraries import BenchError, Gsum, Harness, Problem
from results import Machine, Outcome

# A process that spends longer on one task is ended by SIGALRM.
TASK_SECONDS = 120
UNTIMED_PROBLEM = "sum f32 3x5 axes=1"


@dataclass(frozen=True)
class Setup:
    build: Path
    pins: Path  # a folder for their databases
    multiprocessors: int | None  # of a green context


@functools.cache
def _libraries(build: Path) -> tuple[Gsum, Harness]:
    return Gsum(build), Harness(build)


@functools.cache  # since segments are drawn to be counted
def _problem(build: Path, row: str) -> Problem:
    gsum, harness = _libraries(build)
    return gsum.problem(pins.split(row)[0], harness)


_green_context = functools.cache(green.GreenContext)


def _enter_context(setup: Setup) -> None:
    if setup.multiprocessors is not None:
        _green_context(setup.multiprocessors).make_current()


@functools.cache
def start(setup: Setup) -> Machine:
    gsum, harness = _libraries(setup.build)
    _enter_context(setup)
    gpu, cub = harness.start()
    if setup.multiprocessors:
        gpu += f" with {green.multiprocessors_of(harness.stream)} multiprocessors"
    return Machine(gpu, gsum.bandwidth(), list(cub))


def compile_for(setup: Setup, row: str, name: str) -> bool:
    """Fills gsum's or a peer's cache on disk. A failure will show when the row is timed."""
    signal.alarm(TASK_SECONDS)
    compiled = False
    with contextlib.suppress(Exception):
        gsum, harness = _libraries(setup.build)
        problem = _problem(setup.build, row)
        if name == "gsum":
            pins.plans(gsum, row, problem, setup.build, setup.pins)
        else:
            arrays = harness.allocate(problem.input_bytes), harness.allocate(problem.result_bytes)
            if call := peers.IN_PYTHON[name](problem, harness):
                call(arrays[0].address, arrays[1].address)
                harness.wait()
        compiled = True
    signal.alarm(0)
    return compiled


def prepare(setup: Setup, rows: list[str], chosen_peers: list[str]) -> None:
    """Compiles gsum's kernels side by side, while the peers load.

    The plans that are timed are made later, since only one thread can be in a green context."""
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as threads:
        for row in rows:
            for text in _problem(setup.build, row).texts:
                threads.submit(_libraries(setup.build)[0].plan, text)
        for peer in chosen_peers:
            if peer in peers.IN_PYTHON and peer in peers.OF_KIND["dense"]:
                compile_for(setup, UNTIMED_PROBLEM, peer)


def _time(setup: Setup, row: str, name: str) -> Outcome:
    gsum, harness = _libraries(setup.build)
    problem = _problem(setup.build, row)
    harness.choose(pins.split(row)[0])
    if name == "ordinary":
        problem = _problem(setup.build, row.replace(" exact", ""))
    if name in ("gsum", "ordinary"):
        plans = pins.plans(gsum, row, problem, setup.build, setup.pins)
        time = harness.time_call(gsum.call(plans, problem, harness))
        return Outcome("timed", time, "; ".join(plan.config for plan in plans), plans[0].rung)
    if name == "copy":
        return Outcome("timed", harness.time_copy())
    if name in peers.IN_PYTHON:
        call = peers.IN_PYTHON[name](problem, harness)
        peer_time = harness.time_call(call, name not in peers.UNCAPTURED) if call else None
    else:
        peer_time = harness.time_peer(name)
    return Outcome("unsuited" if peer_time is None else "timed", peer_time)


def _explain(harness: Harness, error: Exception) -> Outcome:
    message = " ".join(str(error).split())[:400] or type(error).__name__
    if isinstance(error, ImportError):
        return Outcome("absent", detail=message)
    if "not implemented for" in message:  # as PyTorch refuses a type
        return Outcome("unsuited", detail=message)
    try:
        harness.wait()
    except BenchError:
        return Outcome("crashed", detail=message)
    return Outcome("wrong" if "results are wrong" in message else "failed", detail=message)


def measure(setup: Setup, row: str, name: str) -> Outcome:
    """Times gsum, a peer or the copy."""
    signal.alarm(TASK_SECONDS)
    try:
        start(setup)
        _enter_context(setup)  # a peer may have left it
        return _time(setup, row, name)
    except Exception as error:
        return _explain(_libraries(setup.build)[1], error)
    finally:
        signal.alarm(0)
