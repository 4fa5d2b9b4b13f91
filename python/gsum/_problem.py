"""Turns a call's arguments into a problem's text and its plan."""

import functools
import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from . import _core, _driver
from ._array import Array
from ._axes import MOST_DIMENSIONS, Axis, Dimension, merged, reduced_axes
from ._libraries import library_of
from ._types import TYPES, Type, type_of
from ._views import View, row_major

plan_for = functools.lru_cache(4096)(_core.Plan)


@dataclass(slots=True)
class Request:
    """A call's arguments, unchecked."""

    op: str
    x: Any
    axis: Axis
    dtype: Any
    out: Any
    keepdims: bool
    stream: Any
    exact: bool
    skipnan: bool
    initial: Any = None
    ddof: Any = 0
    pair: bool = False  # there is a second result
    others: Sequence[Any] = ()
    parameters: Sequence[Any] = ()
    map: str | None = None
    code: str | None = None
    map_dtype: Any = None
    accumulator_bytes: int = 0
    struct: bool = False
    result_fields: int | None = None
    only_vectors: bool = False  # a dot with no axis, which in NumPy multiplies matrices


def _stream_handle(stream: Any) -> int | None:
    if stream is None:
        return None
    if protocol := getattr(stream, "__cuda_stream__", None):
        stream = (protocol() if callable(protocol) else protocol)[1]
    handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if not isinstance(handle, int) or isinstance(handle, bool) or handle < 0:
        raise TypeError(f"stream must be a CUDA stream or its handle, not {stream!r}")
    return handle or _driver.LEGACY_STREAM


def _listed(numbers: Iterable[int], separator: str = ",") -> str:
    return separator.join(map(str, numbers)) or "()"


def _quoted(text: str) -> str:
    if not isinstance(text, str):
        raise TypeError(f"map and code must be strings, not {type(text).__name__}")
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def _struct_strides(view: View, name: str) -> tuple[int, ...]:
    """The strides of an array whose last axis holds the fields of a struct."""
    fields = view.shape[-1] if view.shape else 0
    if not fields or (fields > 1 and view.strides[-1] != 1):
        raise ValueError(f"the last axis of {name} must be contiguous, to hold a struct")
    if any(s % fields for s, n in zip(view.strides[:-1], view.shape, strict=False) if n > 1):
        raise ValueError(f"the strides of {name} must be whole structs of {fields} values")
    return tuple(s // fields for s in view.strides[:-1])


def _broadcast_strides(view: View, shape: tuple[int, ...]) -> tuple[int, ...]:
    missing = len(shape) - len(view.shape)
    if missing < 0 or any(
        n not in (1, m) for n, m in zip(view.shape, shape[missing:], strict=True)
    ):
        raise ValueError(f"an input of shape {view.shape} does not broadcast to {shape}")
    own = (0 if n == 1 else s for n, s in zip(view.shape, view.strides, strict=True))
    return (0,) * missing + tuple(own)


def _in_pythons_terms(error: Exception, request: Request) -> str:
    """libgsum's messages name the fields of a gsum_problem."""
    text = str(error)
    if isinstance(error, ValueError):
        return text.replace("map_type", "map_dtype").replace("result_type", "dtype")
    # The compiler quotes the user's code, whose names must stay.
    text = text.replace("with map_type", "with map_dtype").replace(" (accumulator=)", "")
    if "identity() does not give" in text and request.result_fields is None:
        return f"if each result is a struct of N values, pass result_fields=N\n{text}"
    return text


def parameter_type(value: Any) -> Type:
    return type_of(getattr(value, "dtype", type(value)))


class Problem:
    """A request, with its arrays looked at."""

    def __init__(self, request: Request) -> None:
        self.request = r = request
        self.library = library_of(r.x)
        stream = _stream_handle(r.stream)
        self.x = self.library.view(r.x, stream, False)
        self.stream = stream or self.x.stream
        self.others = [self.view(other) for other in r.others]
        self.shape = self.x.shape[:-1] if r.struct else self.x.shape
        if r.only_vectors and len(self.shape) > 1:
            raise ValueError("gsum.dot is not a matrix product: give an axis, or axis=None for all")
        self.axes = reduced_axes(r.axis, len(self.shape))
        self.result_shape = self._result_shape()
        self.given = self._given_results()
        self.outs = [self.view(out, written=True) for out in self.given]
        self.device = self._device()
        self._check_outs()
        self.result_type = self._chosen_type()

    def view(self, array: Any, written: bool = False) -> View:
        return library_of(array).view(array, self.stream, written)

    def owned_stream(self) -> _driver.Stream:
        """The stream, for a result that uses it after the call."""
        r = self.request
        if isinstance(r.stream, int) and self.stream != _driver.LEGACY_STREAM:
            return _driver.UNKNOWN_STREAM
        if r.stream is not None or self.stream == _driver.LEGACY_STREAM:
            return _driver.Stream(self.stream, r.stream)
        return r.x._stream if isinstance(r.x, Array) else _driver.Stream(self.stream, r.x)

    def _result_shape(self) -> tuple[int, ...]:
        r = self.request
        kept = [1 if i in self.axes else n for i, n in enumerate(self.shape)]
        shape = tuple(n for i, n in enumerate(kept) if r.keepdims or i not in self.axes)
        return shape if r.result_fields is None else (*shape, operator.index(r.result_fields))

    def _given_results(self) -> tuple[Any, ...]:
        out, count = self.request.out, 1 + self.request.pair
        given = () if out is None else out if isinstance(out, tuple) else (out,)
        if out is not None and len(given) != count:
            raise TypeError(f"out must be {'a tuple of two arrays' if count > 1 else 'one array'}")
        return given

    def _device(self) -> int:
        devices = {v.device for v in (self.x, *self.others, *self.outs) if v.device is not None}
        if len(devices) > 1:
            raise ValueError(f"the arrays are on different devices: {sorted(devices)}")
        return devices.pop() if devices else _driver.current_device() or 0

    def _check_outs(self) -> None:
        for out in self.outs:
            if not out.writable:
                raise ValueError("out is read-only: leave it out, and use the returned array")
            if out.shape != self.result_shape:
                raise ValueError(f"out has shape {out.shape}, and the result {self.result_shape}")
            if not out.steps_by(self.outs[0].strides):
                raise ValueError("the two arrays of out must have the same strides")

    def _chosen_type(self) -> Type | None:
        r = self.request
        chosen = None if r.dtype is None else type_of(r.dtype)
        if self.outs and chosen not in (None, self.outs[0].type):
            raise TypeError(f"dtype is {r.dtype}, but out is {self.outs[0].type.numpy_name}")
        if self.outs:
            return self.outs[0].type
        if not chosen and (r.result_fields is not None or (r.struct and r.op == "custom")):
            return self.x.type
        return chosen

    def _result_strides(self) -> list[int]:
        """One for each axis of x, and 0 for those that are reduced."""
        r, kept = self.request, [i for i in range(len(self.shape)) if i not in self.axes]
        if not self.outs:
            own = row_major(tuple(self.shape[i] for i in kept))
        else:
            out = self.outs[0]
            own = out.strides if r.result_fields is None else _struct_strides(out, "out")
            own = tuple(own[i] for i in kept) if r.keepdims else own
        by_axis = dict(zip(kept, own, strict=True))
        return [by_axis.get(i, 0) for i in range(len(self.shape))]

    def _dimensions(self) -> list[Dimension]:
        """Their strides are the result's, an element's index's, x's, and then the others'."""
        r, shape, none = self.request, self.shape, (0,) * len(self.shape)
        inputs = [
            row_major(shape) if r.op.startswith("arg") or r.map is not None else none,
            _struct_strides(self.x, "x") if r.struct else self.x.strides,
            *(_broadcast_strides(other, shape) for other in self.others),
        ]
        too_many = len(shape) > MOST_DIMENSIONS
        if too_many and 0 in shape:
            inputs = [none] * len(inputs)
        strides = zip(self._result_strides(), *inputs, strict=True)
        dimensions = [Dimension(shape[i], i in self.axes, s) for i, s in enumerate(strides)]
        return merged(dimensions) if too_many else dimensions

    def _input_words(self, dimensions: list[Dimension]) -> Iterable[str]:
        x, r, shape = self.x, self.request, tuple(d.extent for d in dimensions)
        yield f"struct{x.shape[-1] * x.type.size}" if r.struct else x.type.name
        yield _listed(shape, "x")
        if r.axis is not None:
            yield f"axes={_listed(i for i, d in enumerate(dimensions) if d.reduced)}"
        if (strides := tuple(d.strides[2] for d in dimensions)) != row_major(shape):
            yield f"strides={_listed(strides)}"
        if len(self.others) > 3:
            raise ValueError(f"others has {len(self.others)} arrays: the limit is 3")
        for n, other in enumerate(self.others):
            yield f"{'yzw'[n]}={other.type.name}"
            yield f"{'yzw'[n]}_strides={_listed(d.strides[3 + n] for d in dimensions)}"

    def _result_words(self, kept: list[Dimension]) -> Iterable[str]:
        r, chosen = self.request, self.result_type
        if chosen and r.result_fields is not None:
            yield f"result=struct{r.result_fields * chosen.size}"
        elif chosen:
            yield f"result={chosen.name}"
        strides = tuple(d.strides[0] for d in kept)
        if strides != row_major(tuple(d.extent for d in kept)):
            yield f"result_strides={_listed(strides)}"

    def _operator_words(self) -> Iterable[str]:
        r = self.request
        if r.exact:
            yield "exact"
        if r.skipnan:
            yield "skipnan"
        if not hasattr(r.ddof, "__float__"):
            raise TypeError(f"ddof must be a number, not {type(r.ddof).__name__}")
        if r.ddof:
            yield f"ddof={float(r.ddof):.17g}"
        if r.map_dtype is not None:
            yield f"map_type={type_of(r.map_dtype).name}"
        if r.parameters:
            yield "parameters=" + ",".join(parameter_type(p).name for p in r.parameters)
        if r.accumulator_bytes:
            yield f"accumulator={operator.index(r.accumulator_bytes)}"
        for name, text in (("map", r.map), ("code", r.code)):
            if text is not None:
                yield f"{name}={_quoted(text)}"

    def text(self) -> str:
        dimensions = self._dimensions()
        kept = [d for d in dimensions if not d.reduced]
        words = *self._input_words(dimensions), *self._result_words(kept), *self._operator_words()
        return " ".join((self.request.op, *words))

    def plan(self) -> tuple[_core.Plan, list[Type]]:
        """The plan, and the type of each result that was asked for."""
        text = self.text()
        try:
            plan = plan_for(text, self.device)
        except (ValueError, _core.Error) as error:
            error.args = (_in_pythons_terms(error, self.request),)
            raise
        first, second = plan.describe()[3:5]
        result = self.result_type or TYPES[first - 1]
        if not self.result_type and (nearest := self.library.nearest_type(result)) is not result:
            self.result_type = nearest
            return self.plan()
        return plan, [result, TYPES[second - 1]] if self.request.pair else [result]
