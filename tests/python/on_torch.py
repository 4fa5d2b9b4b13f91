"""PyTorch on a GPU. On the emulator, whose kernels can read host memory, CPU tensors stand in."""

import warnings

import pytest

from forms import IS_EMULATED

torch = pytest.importorskip("torch")

import gsum.torch  # noqa: E402

DEVICE = "cpu" if IS_EMULATED else "cuda"
if IS_EMULATED:
    warnings.filterwarnings("ignore", "CUDA initialization")
    gsum._libraries.Torch.place_of = lambda self, tensor: (0, 0)
    gsum._libraries.Torch.holds = lambda self, tensor: True
    gsum.torch._override.DISPATCH_KEY = "CPU"
elif not torch.cuda.is_available():
    pytest.skip("this PyTorch has no CUDA", allow_module_level=True)

needs_gpu = pytest.mark.skipif(IS_EMULATED, reason="it needs a GPU")


def tensor(values: object, **how: object) -> "torch.Tensor":
    return torch.tensor(values, device=DEVICE, **how)
