"""A call on a list of arrays that are traced or differentiated, as calls on single arrays."""

from collections.abc import Callable
from typing import Any

from ._calls import check_array

_NOT_FOR_LISTS = ("axis", "keepdims", "struct", "result_fields", "offsets", "indices", "keys")


def call(
    xp: Any,
    is_array: Callable[[Any], bool],
    on_array: Callable[[str, dict[str, Any]], Any],
    name: str,
    given: dict[str, Any],
) -> Any:
    for option in _NOT_FOR_LISTS:
        if not any([given.get(option) is unset for unset in (None, False, ...)]):
            raise TypeError(f"the arrays of a list are reduced whole, with no {option}")
    arrays = given["x"]
    roles = [role for role in ("x", "y", "where") if given.get(role) is not None]
    named = [(role, given[role]) for role in roles]
    for role, parts in named + [(f"others[{i}]", v) for i, v in enumerate(given.get("others", ()))]:
        if not isinstance(parts, (list, tuple)) or len(parts) != len(arrays):
            raise TypeError("x is a list, so the other arrays must be lists of its length")
        for place, part in enumerate(parts):
            check_array(f"{role}[{place}]", part, is_array)

    def with_lists_as(convert: Callable[[Any], Any]) -> dict[str, Any]:
        converted = {role: convert(given[role]) for role in roles}
        others = [convert(other) for other in given.get("others", ())]
        return {**given, **converted, "others": others, "axis": None, "each": False}

    def joined(parts: Any) -> Any:
        whole = [xp.broadcast_to(part, x.shape) for part, x in zip(parts, arrays, strict=True)]
        return xp.concatenate([part.reshape(-1) for part in whole])

    if not given.get("each"):
        return on_array(name, with_lists_as(joined))
    results, initial = [], given.get("initial")
    for place in range(len(arrays)):
        one = with_lists_as(lambda parts: parts[place])  # noqa: B023
        if getattr(initial, "shape", None) == (len(arrays),):
            one["initial"] = given["initial"][place]
        if 0 in one["x"].shape and one.get("where") is None:
            # With a mask, no elements give what an empty segment does, and never an error.
            one["where"] = xp.zeros_like(one["x"], dtype=bool)
        results.append(on_array(name, one))
    if isinstance(results[0], tuple):
        return tuple([xp.stack(column) for column in zip(*results, strict=True)])
    return xp.stack(results)
