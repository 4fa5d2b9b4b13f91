"""What goes with the arguments `offsets` and `keys`."""

import operator
from typing import Any, cast

from . import _core
from ._compiling import traceable
from ._libraries import Diverted, Grouping, direct, untraced


@traceable
def group(keys: Any, groups: int, *, stream: Any = None) -> Grouping:
    """Sorts a vector of keys once, for any number of reductions that take the result as `keys`."""
    try:
        indices, offsets = _core.group(keys, None, stream, groups)
    except Diverted as diverted:
        return cast(Grouping, diverted.module.group(keys, groups, stream=stream))
    return Grouping(operator.index(groups), offsets, indices)


def runs(keys: Any, *, dtype: Any = None, stream: Any = None) -> tuple[Any, Any]:
    """(unique, offsets): the key of each run of equal neighbours, and where the runs lie.

    The offsets suit any reduction, as in sum(x, offsets=offsets). They are int64 unless dtype says
    otherwise. This waits for the GPU, to learn how many runs there are.
    """
    return cast(tuple[Any, Any], untraced("runs", _core.runs, keys, dtype, stream))


def synchronize(x: Any, *, stream: Any = None) -> None:
    """Waits for the stream that a call on x would use.

    Raises gsum.Error if the GPU has found a bad offset, index or key in a call on that stream.
    """
    with direct:
        _core.synchronize(x, stream)
