"""Rows of the form `PROBLEM | SETTINGS`, which run with those settings pinned."""

import hashlib
import os
import re
import subprocess
from pathlib import Path

from libraries import BenchError, Gsum, Plan, Problem


def split(row: str) -> tuple[str, str]:
    """Gives its problem and its settings, which may be empty. A bar in quoted code is not one."""
    match = re.fullmatch(r'(.*?)\s*\|\s*([^"|]*)', row)
    return (match[1], match[2]) if match else (row, "")


def plans(gsum: Gsum, row: str, problem: Problem, build: Path, folder: Path) -> list[Plan]:
    """One for each of the problem's texts, whose settings a semicolon separates."""
    settings = [*split(row)[1].split(";"), ""]
    pairs = zip(problem.texts, settings, strict=False)
    return [_plan(gsum, text, each.strip(), build, folder) for text, each in pairs]


def _plan(gsum: Gsum, text: str, settings: str, build: Path, folder: Path) -> Plan:
    """A pin holds for a whole class, so each has a database of its own in `folder`."""
    if not settings:
        return gsum.plan(text)
    database = str(folder / f"{hashlib.sha256(repr((text, settings)).encode()).hexdigest()}.db")
    if not os.path.exists(database):
        options = "--device", "0", "--db", database, "--set", settings
        command = build / "bin" / "gsum-db", "pin", text, *options
        if (done := subprocess.run(command, capture_output=True, text=True)).returncode:
            raise BenchError(done.stderr)
    usual = os.environ.get("GSUM_DB", "")
    try:
        os.environ["GSUM_DB"] = database
        gsum.reload_tunings()
        return gsum.plan(text)
    finally:
        os.environ["GSUM_DB"] = usual
        gsum.reload_tunings()
