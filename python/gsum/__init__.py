"""Tuned reductions of arrays on NVIDIA GPUs, with NumPy's names and arguments.

It takes the arrays of PyTorch, CuPy and JAX, and any with DLPack or __cuda_array_interface__.
"""

import importlib as _importlib
import typing as _typing

from . import _core
from ._array import Array as Array
from ._core import Error as Error
from ._core import reload_tunings as reload_tunings
from ._libraries import Grouping as Grouping
from ._operators import *  # noqa: F403
from ._pieces import merge as merge
from ._pieces import partial as partial
from ._segments import group as group
from ._segments import runs as runs
from ._segments import synchronize as synchronize
from ._tuning import Explanation as Explanation
from ._tuning import explain as explain
from ._tuning import tune as tune

__version__ = _core.version
__all__ = [name for name in dir() if not name.startswith("_")]


def __getattr__(name: str) -> _typing.Any:
    """gsum.torch and gsum.jax import their frameworks, so they are loaded only when asked for."""
    if name not in ("torch", "jax"):
        raise AttributeError(f"module 'gsum' has no attribute {name!r}")
    return _importlib.import_module(f"gsum.{name}")
