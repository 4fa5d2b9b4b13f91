"""gsum under JAX's jit, grad and vmap: one primitive, which XLA runs through extension/xla.c."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from . import _batching, _core, _derivatives, _lists
from ._calls import (
    Arrays,
    Options,
    describe,
    given_to,
    read,
    refuse_stream,
    result_shape,
    results_of,
    returned,
    typed_parameters,
)
from ._libraries import Blank, Grouping
from ._tuning import with_sources
from ._types import type_of

__all__: list[str] = []

TARGET = "gsum_reduce"
_PARAMETER_BYTES = 16
_primitive = Primitive("gsum")
_primitive.multiple_results = True
jax.ffi.register_ffi_target(TARGET, _core.xla_handler(), platform="CUDA")


def _nearest(dtype: str) -> str:
    """Unless jax_enable_x64 is set, JAX has no types of 64 bits."""
    return str(jax.dtypes.canonicalize_dtype(jnp.dtype(dtype)))


def _named(roles: Sequence[str], values: Sequence[Any]) -> Arrays:
    return Arrays(**{"x": None, **dict(zip(roles, values, strict=True))})


def _varying_alike(arrays: list[Any]) -> list[Any]:
    """Under shard_map, a result varies along each axis of the mesh that any operand does."""
    types = [jax.typeof(array) for array in arrays]
    varying = [t.mat.varying if hasattr(t, "mat") else t.vma for t in types]
    union = frozenset().union(*varying)
    vary = partial(jax.lax.pcast, to="varying") if hasattr(jax.lax, "pcast") else jax.lax.pvary
    return [
        array if own == union else vary(array, tuple(sorted(union - own, key=str)))
        for array, own in zip(arrays, varying, strict=True)
    ]


class Jax:
    """JAX, as the shared rules for derivatives and batches see it."""

    xp = jnp

    @property
    def index_type(self) -> str:
        return _nearest("int64")

    def reduce(self, options: Options, arrays: Arrays) -> list[Any]:
        roles = tuple(role for role, v in arrays._asdict().items() if v is not None)
        given = _varying_alike([array for array in arrays if array is not None])
        return list(_primitive.bind(*given, options=options, roles=roles))

    def cast(self, array: Any, dtype: Any) -> Any:
        return array.astype(dtype)

    def broadcast(self, array: Any, shape: tuple[int, ...]) -> Any:
        return jnp.broadcast_to(array, shape)

    def join(self, first: Any, second: Any, axis: int) -> Any:
        return jnp.concatenate([first, second], axis)

    def sign(self, array: Any) -> Any:
        return (
            jnp.sign(array)
            if array.dtype.kind != "c"
            else array / jnp.abs(jnp.where(array == 0, 1, array))
        )

    def arange(self, length: int, like: Any) -> Any:
        return jnp.arange(length)

    def full(self, shape: tuple[int, ...], value: Any, dtype: Any, like: Any) -> Any:
        return jnp.full(shape, value, dtype)

    def take(self, array: Any, indices: Any, axis: int) -> Any:
        return jnp.take(array, indices, axis, mode="clip")

    def unsort(self, values: Any, places: Any) -> Any:
        return values.at[places].set(values, unique_indices=True)

    def each(self, function: Any, batch: list[Any]) -> list[Any]:
        return list(jax.lax.map(function, batch))


JAX = Jax()


def _abstract(*given: Any, options: Options, roles: tuple[str, ...]) -> list[Any]:
    arrays = _named(roles, given)
    results, shape = results_of(options, arrays), result_shape(options, arrays)
    return [
        given[0].update(shape=shape, dtype=jnp.dtype(r.dtype), weak_type=False) for r in results
    ]


def _foreign(
    problem: str, roles: Sequence[str], results: Any, given: Any, parameters: bytes = b""
) -> Any:
    names = "".join(f"{role} " for role in roles)
    function = jax.ffi.ffi_call(TARGET, results, vmap_method="sequential")
    return function(*given, parameters=parameters, problem=problem, roles=names)


def _lowered(*given: Any, options: Options, roles: tuple[str, ...]) -> Any:
    arrays = _named(roles, given)
    text, results = describe(options, arrays)
    shapes = [jax.ShapeDtypeStruct(result_shape(options, arrays), r.dtype) for r in results]
    packed = (type_of(p.dtype).pack(p.value) for p in typed_parameters(options))
    parameters = b"".join(value.ljust(_PARAMETER_BYTES, b"\0") for value in packed)
    problem = with_sources(text, options.map, options.code)
    return _foreign(problem, [*roles, *(r.role for r in results)], shapes, given, parameters)


def _jvp(given: Any, tangents: Any, *, options: Options, roles: tuple[str, ...]) -> Any:
    arrays = _named(roles, given)
    results = JAX.reduce(options, arrays)
    changes = _named(roles, [None if isinstance(t, ad.Zero) else t for t in tangents])
    point = _derivatives.Point(JAX, options, arrays, results, results[-1])
    rules = _derivatives.rules_for(options, results_of(options, arrays))
    return results, [
        _derivatives.tangent(point, rule, result, changes)
        if rule
        else ad.Zero(jax.typeof(result).to_tangent_aval())
        for rule, result in zip(rules, results, strict=True)
    ]


def _transpose(cotangents: Any, *given: Any, options: Options, roles: tuple[str, ...]) -> Any:
    """Tangents are made of plain sums, so those are all that is transposed."""
    if options.op != "sum" or options.skipnan or any(map(ad.is_undefined_primal, given[1:])):
        raise TypeError(f"gsum cannot transpose this {options.op}: only a plain sum is linear")
    (cotangent,), x, constants = cotangents, given[0].aval, [None] * (len(given) - 1)
    if isinstance(cotangent, ad.Zero):
        return [ad.Zero(x), *constants]
    arrays = _named(roles, [Blank(x.shape, x.dtype), *given[1:]])
    cotangent = jnp.asarray(cotangent, results_of(options, arrays)[0].dtype)  # it may be a number
    point = _derivatives.Point(JAX, options, arrays, [], cotangent)
    found = _derivatives.gradients(point, _derivatives.RULES["sum"], None, cotangent, Arrays(True))
    return [found["x"], *constants]


def _batch(given: Any, axes: Any, *, options: Options, roles: tuple[str, ...]) -> Any:
    results = _batching.batched(JAX, options, _named(roles, given), _named(roles, axes))
    return results, [0] * len(results)


_primitive.def_impl(jax.jit(_primitive.bind, static_argnames=("options", "roles")))
_primitive.def_abstract_eval(_abstract)
mlir.register_lowering(_primitive, mlir.lower_fun(_lowered, multiple_results=True))
ad.primitive_jvps[_primitive] = _jvp
ad.primitive_transposes[_primitive] = _transpose
batching.primitive_batchers[_primitive] = _batch


def _is_array(value: Any) -> bool:
    """NumPy's arrays are constants of a traced function."""
    return isinstance(value, jax.Array | np.ndarray)


def _in_jaxs_types(o: Options, a: Arrays) -> Options:
    """One dtype must narrow each result that is too wide, and change no other."""
    types = [result.dtype for result in results_of(o, a)]
    wide = [dtype for dtype in types if _nearest(dtype) != dtype]
    if not wide:
        return o
    narrowed = o._replace(dtype=o.dtype or _nearest(wide[0]))
    if [result.dtype for result in results_of(narrowed, a)] != list(map(_nearest, types)):
        raise TypeError(f"JAX has no {wide[0]} unless jax_enable_x64 is set")
    return narrowed


def _initial_for_each_result(o: Options, a: Arrays) -> Any:
    dtype, shape = results_of(o, a)[0].dtype, result_shape(o, a)
    if a.initial is None:
        packed = b"".join(map(type_of(dtype).pack, o.start if o.result_fields else [o.start]))
        return jnp.broadcast_to(np.frombuffer(packed, jnp.dtype(dtype)).squeeze(), shape)
    if a.initial.dtype != dtype and not a.initial.weak_type:
        raise TypeError(f"initial is {a.initial.dtype}, and must be {dtype}")
    if a.initial.shape not in (shape, ()):
        raise ValueError("initial must be one value, or have the result's shape")
    return jnp.broadcast_to(a.initial.astype(dtype), shape)


def call(function: Any, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    """A call with a tracer among its arrays."""
    if keywords.get("out") is not None:
        raise ValueError("out is read-only: leave it out, and use the returned array")
    return _call(function.__name__, given_to(function, args, keywords))


def _call(name: str, given: dict[str, Any]) -> Any:
    if isinstance(given.get("x"), list | tuple):
        return _lists.call(jnp, _is_array, _call, name, given)
    options, arrays = read(name, given, _is_array)
    arrays = Arrays(*(None if array is None else jnp.asarray(array) for array in arrays))
    options = _in_jaxs_types(options, arrays)
    if arrays.initial is not None or options.start is not None:
        arrays = arrays._replace(initial=_initial_for_each_result(options, arrays))
        options = options._replace(start=None)
    return returned(options, JAX.reduce(options, arrays))


def group(keys: Any, groups: int, *, stream: Any = None) -> Grouping:
    refuse_stream(stream)
    if keys.ndim != 1:
        raise ValueError(f"keys must be a vector, but has shape {keys.shape}")
    index = type_of("int32" if len(keys) < 2**31 else "int64")
    shapes = [jax.ShapeDtypeStruct((n,), index.numpy_name) for n in (len(keys), groups + 1)]
    problem = (
        f"group {type_of(keys.dtype).name} {len(keys)} groups={groups} offset_type={index.name}"
    )
    indices, offsets = _foreign(problem, ["x", "result", "second_result"], shapes, [keys])
    return Grouping(groups, offsets, indices)
