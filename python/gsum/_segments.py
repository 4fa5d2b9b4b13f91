"""What goes with the argument `offsets`."""

from typing import Any

from . import _core


def runs(keys: Any, *, dtype: Any = None, stream: Any = None) -> tuple[Any, Any]:
    """(unique, offsets): the key of each run of equal neighbours, and where the runs lie.

    The offsets suit any reduction, as in sum(x, offsets=offsets). They are int64 unless dtype says
    otherwise. This waits for the GPU, to learn how many runs there are.
    """
    return _core.runs(keys, dtype, stream)


def synchronize(x: Any, *, stream: Any = None) -> None:
    """Waits for the stream that a call on x would use.

    Raises gsum.Error if the GPU has found a bad offset or index in a call on that stream.
    """
    _core.synchronize(x, stream)
