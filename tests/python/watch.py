"""Tells which of the package's Python functions a call runs."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType


@contextmanager
def python_calls() -> Iterator[list[str]]:
    names: list[str] = []

    def note(frame: FrameType, event: str, value: object) -> None:
        if event == "call" and frame.f_globals.get("__package__") == "gsum":
            names.append(frame.f_code.co_name)

    sys.setprofile(note)
    try:
        yield names
    finally:
        sys.setprofile(None)
