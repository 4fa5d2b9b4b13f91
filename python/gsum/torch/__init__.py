"""gsum in PyTorch: its registered operators, and `enable`, which puts it under PyTorch's own."""

import torch as _torch

# On an ImportError, torch.compile runs gsum's functions between its graphs.
if not hasattr(_torch.library, "get_kernel"):
    raise ImportError(
        "gsum needs PyTorch 2.9 for gradients, tracing and gsum.torch.enable, "
        f"and this is {_torch.__version__}"
    )

from ._operators import call as call
from ._operators import group as group
from ._override import disable as disable
from ._override import enable as enable

__all__ = ["disable", "enable"]
