"""gsum in PyTorch: its registered operators, and `enable`, which puts it under PyTorch's own."""

from ._operators import call as call
from ._operators import group as group
from ._override import disable as disable
from ._override import enable as enable

__all__ = ["disable", "enable"]
