"""The bundled command-line tools."""

import os
import signal
import sys
from functools import partial
from pathlib import Path
from typing import NoReturn


def path_of(tool: str) -> Path:
    return Path(__file__).parent / "bin" / tool


def _become(tool: str) -> NoReturn:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the tool would too
    os.execv(path_of(tool), [tool, *sys.argv[1:]])


tune, db, gen = (partial(_become, f"gsum-{tool}") for tool in ("tune", "db", "gen"))
