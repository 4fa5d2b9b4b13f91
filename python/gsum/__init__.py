"""Tuned reductions of arrays on NVIDIA GPUs, with NumPy's names and arguments.

It takes the arrays of PyTorch, CuPy and JAX, and any with DLPack or __cuda_array_interface__.
"""

from . import _core
from ._array import Array as Array
from ._core import Error as Error
from ._core import reload_tunings as reload_tunings
from ._operators import *  # noqa: F403
from ._segments import Grouping as Grouping
from ._segments import group as group
from ._segments import runs as runs
from ._segments import synchronize as synchronize
from ._tuning import Explanation as Explanation
from ._tuning import explain as explain
from ._tuning import tune as tune

__version__ = _core.version
__all__ = [name for name in dir() if not name.startswith("_")]
