"""Rows of the form `PROBLEM | SETTINGS`, which run with those settings pinned."""

import hashlib
import os
import re
import subprocess
from pathlib import Path

from libraries import BenchError, Gsum, Plan


def split(row: str) -> tuple[str, str]:
    """Gives its problem and its settings, which may be empty. A bar in quoted code is not one."""
    match = re.fullmatch(r'(.*?)\s*\|\s*([^"|]*)', row)
    return (match[1], match[2]) if match else (row, "")


def plan(gsum: Gsum, row: str, build: Path, folder: Path) -> Plan:
    """A pin holds for a whole class, so each row has a database of its own in `folder`."""
    text, settings = split(row)
    if not settings:
        return gsum.plan(text)
    database = str(folder / f"{hashlib.sha256(row.encode()).hexdigest()}.db")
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
