"""gsum's functions as PyTorch's operators: differentiated, batched, traced and compiled."""

import io
import math
import subprocess
import sys
from functools import partial
from typing import Any

import pytest

import gsum
from forms import CASES, FORMS, IS_EMULATED, KEYS, MASK, X, arguments, call
from on_torch import DEVICE, needs_gpu, tensor, torch

close = partial(torch.testing.assert_close, equal_nan=True)
gradcheck = partial(
    torch.autograd.gradcheck, check_forward_ad=True, check_batched_grad=False, fast_mode=True
)
forward_ad = torch.autograd.forward_ad
BACKEND = "aot_eager" if IS_EMULATED else "inductor"


@pytest.fixture(autouse=True)
def fresh() -> None:
    torch.manual_seed(1)


def leaf(values: Any = X) -> Any:
    return tensor(values, requires_grad=True)


def gradient(function: Any, x: Any) -> Any:
    result = function(x)
    weights = torch.arange(1, result.numel() + 1, device=DEVICE).view(result.shape)
    return torch.autograd.grad(result, x, weights.to(result.dtype))[0]


class Recorder(torch.utils._python_dispatch.TorchDispatchMode):
    """Notes the arguments with which gsum's operators are called."""

    def __init__(self) -> None:
        super().__init__()
        self.calls: list[Any] = []

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        self.calls += [(op, args)] if op.namespace == "gsum" else []
        return op(*args, **(kwargs or {}))


@pytest.mark.parametrize(("op", "form"), CASES)
def test_derivatives_match_finite_differences_in_both_modes(op: str, form: str) -> None:
    function = partial(call, op, form, given=arguments(form, tensor))
    assert gradcheck(function, leaf(), check_batched_grad=form not in ("bags", "ends"))
    assert torch.autograd.gradgradcheck(function, leaf(), fast_mode=True, check_fwd_over_rev=True)


@pytest.mark.parametrize(("op", "form"), [c for c in CASES if c[1] == "axis" or c[0] == "sumsq"])
def test_opcheck_passes(op: str, form: str) -> None:
    # opcheck adds the results up in the type of the first, so an index has to be a float.
    given = arguments(form, tensor) | ({"dtype": torch.float64} if op == "argmax" else {})
    with Recorder() as recorder:
        call(op, form, leaf(), given)
    operator, args = recorder.calls[-1]
    torch.library.opcheck(
        operator, [a.detach().requires_grad_() if is_float(a) else a for a in args]
    )


def is_float(value: Any) -> bool:
    return torch.is_tensor(value) and value.is_floating_point()


@pytest.mark.parametrize(
    "op", ["any", "count"] if IS_EMULATED else
    ["any", "all", "count", "count_nonzero", "count_nan", "argmin", "and", "or", "xor"],
)  # fmt: skip
def test_opcheck_passes_for_operators_with_no_derivative(op: str) -> None:
    torch.library.opcheck(torch.ops.gsum.reduce.default, (tensor(MASK), *[None] * 9, op, [0]))


def test_opcheck_passes_for_a_grouping() -> None:
    torch.library.opcheck(torch.ops.gsum.group.default, (tensor(KEYS), 3))


@pytest.mark.parametrize("op", ["sum", "prod", "max", "norm", "logsumexp", "sumsq", "absmax"])
def test_an_initial_value_has_a_derivative(op: str) -> None:
    def function(x: Any, initial: Any) -> Any:
        return getattr(gsum, op)(x, axis=0, initial=initial)

    assert gradcheck(
        function,
        (
            leaf(),
            leaf(
                [2.0, 0.25, 0.5],
            ).double(),
        ),
    )
    assert gradcheck(function, (leaf(), leaf(2.0).double()))
    assert gradcheck(partial(function, initial=1.25), leaf())


@pytest.mark.parametrize(
    "op", ["prod", "var"] if IS_EMULATED else
    ["sum", "mean", "prod", "dot", "sumabs", "sumsq", "norm", "var", "std", "absmax"],
)  # fmt: skip
def test_complex_derivatives_match_finite_differences(op: str) -> None:
    assert gradcheck(partial(call, op, "axis", given={}), leaf(X + 1j * X[::-1]))


def test_ties_zeros_and_nans_get_pytorchs_gradients() -> None:
    x = leaf([[2.0, 0, 0], [2, 3, 0], [1, 4, 0], [2, 1, 0]] + [[1.0, 1, 0]] * 3).double()
    for ours, theirs in {
        gsum.max: torch.amax,
        gsum.prod: torch.prod,
        gsum.sumabs: lambda x, axis: x.abs().sum(axis),
        partial(gsum.std, ddof=1): torch.std,
        lambda x, axis: gsum.norm(x, axis=axis): lambda x, axis: x.norm(dim=axis),
        lambda x, axis: gsum.argmax(x, axis, values=True)[1]: lambda x, axis: x.max(axis)[0],
    }.items():
        close(gradient(lambda x, f=ours: f(x, 0), x), gradient(lambda x, f=theirs: f(x, 0), x))
    assert torch.autograd.gradgradcheck(lambda x: gsum.prod(x, 0), x, fast_mode=True)
    holed = torch.where(tensor(MASK), x, math.nan)
    wanted = gradient(lambda x: x.nanmean(0), holed)
    close(gradient(lambda x: gsum.mean(x, 0, skipnan=True), holed), wanted)


@pytest.mark.parametrize("op", ["std"] if IS_EMULATED else ["mean", "std", "logsumexp", "max"])
def test_absent_nans_and_empty_groups_spoil_no_gradient(op: str) -> None:
    x = leaf()
    holed = torch.where(tensor(KEYS)[:, None] < 0, math.nan, x)
    results = getattr(gsum, op)(holed, 0, keys=tensor(KEYS), groups=4)
    (found,) = torch.autograd.grad(results[:3].sum(), holed)
    assert found.isfinite().all() and not found[3].any() and found.any()


@needs_gpu
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32])
def test_narrow_floats_get_pytorchs_gradients(dtype: Any) -> None:
    x = torch.randn(3, 70000, device=DEVICE).to(dtype).requires_grad_()
    for name in ("sum", "mean", "var", "logsumexp"):
        how = {"correction": 0} if name == "var" else {}
        wanted = gradient(lambda x, n=name, k=how: getattr(x.double(), n)(1, **k), x)
        found = gradient(lambda x, n=name: getattr(gsum, n)(x, 1, dtype=torch.float32), x)
        close(found, wanted, rtol=0.02, atol=1e-6)


@pytest.mark.parametrize(
    ("op", "values", "source", "dtype"),
    [
        ("logsumexp", [200.0] * 5, torch.bfloat16, torch.float32),
        ("var", [256.0, 258], torch.bfloat16, torch.float32),
        ("prod", [300.0, 300], torch.float16, torch.float32),
        ("max", [1, 1.001, 0], torch.float32, torch.bfloat16),
        ("logsumexp", [200.0] * 5, torch.float32, torch.bfloat16),
        ("norm", [6e4] * 4, torch.float32, torch.float16),
    ],
)
def test_a_dtype_costs_a_derivative_no_digits(
    op: str, values: Any, source: Any, dtype: Any
) -> None:
    x = tensor(values, dtype=source, requires_grad=True)
    function = partial(getattr(gsum, op), dtype=dtype)
    theirs = {"var": partial(torch.var, correction=0), "max": torch.amax}.get(
        op, getattr(torch, op)
    )
    wanted = gradient(lambda x: theirs(x.double(), dim=0), x)
    close(gradient(function, x), wanted, rtol=1e-3, atol=0)
    change = torch.func.jvp(function, (x,), (torch.eye(len(x), dtype=source, device=DEVICE)[0],))[1]
    close(change, wanted[0].to(dtype), rtol=0.01, atol=0)


def test_a_complex_absmax_finds_its_element() -> None:
    x = torch.randn(50, 5, dtype=torch.complex64, device=DEVICE, requires_grad=True)
    close(gradient(lambda x: gsum.absmax(x, 1), x), gradient(lambda x: x.abs().amax(1), x))
    wanted = gradient(lambda x: x.abs().amax(1).clamp(min=1.5), x)
    close(gradient(lambda x: gsum.absmax(x, 1, initial=1.5), x), wanted)


def test_a_sum_keeps_neither_its_input_nor_its_result() -> None:
    x = leaf()
    doubled = 2 * x
    total = gsum.sum(doubled, 0)
    doubled.zero_(), total.mul_(3)
    close(torch.autograd.grad(total.sum(), x)[0], torch.full_like(x, 6))
    doubled = 2 * x
    squares = gsum.sumsq(doubled, 0)
    doubled.zero_()
    with pytest.raises(RuntimeError, match="inplace"):
        squares.sum().backward()


def test_a_repeated_call_minds_which_array_is_which() -> None:
    x, y = leaf(), leaf(X**2)
    for a, b in ((x, x), (x, y), (y, x), (x, x)):
        found = torch.autograd.grad(gsum.dot(a, b, 0).sum(), (a, b))
        close(found, torch.autograd.grad((a * b).sum(), (a, b)))


def test_what_has_no_derivative_says_so() -> None:
    x = leaf()
    assert not gsum.argmax(x, 0, values=True)[0].requires_grad
    with pytest.raises(TypeError, match="cannot differentiate a map"):
        gsum.reduce(x, 0, map="x * x")
    with pytest.raises(TypeError, match="takes no out"):
        gsum.sum(x, 0, out=torch.empty_like(x[0]))
    with pytest.raises(TypeError, match="takes no stream"):
        gsum.sum(x, 0, stream=0)
    with pytest.raises(TypeError, match="a parameter is a constant"):
        gsum.reduce(x.detach(), map="x * p0", parameters=[x[0, 0]])
    with pytest.raises(TypeError, match="a parameter is a constant"):
        torch.vmap(lambda row: gsum.reduce(row, map="x * p0", parameters=[x[0, 0]]))(x.detach())
    with pytest.raises(TypeError, match=r"x\[1\] is None"):
        gsum.sum([x, None])
    with pytest.raises(TypeError, match=r"gsum.partial\(\) cannot be traced") as caught:
        gsum.partial(x)
    assert caught.type is TypeError
    assert gsum.explain(x, 0).problem == gsum.explain(x.detach(), 0).problem


def test_a_list_has_derivatives_and_compiles() -> None:
    def function(a: Any, b: Any) -> Any:
        return gsum.norm([a, b]), gsum.dot([a, b], [b, b], each=True)

    a, b = leaf(), leaf(X[0])
    wanted = torch.cat([a.flatten(), b]).norm(), torch.stack([(a * b).sum(), b @ b])
    close(torch.compile(function, fullgraph=True, backend=BACKEND)(a, b), wanted)
    assert gradcheck(function, (a, b))


def test_an_empty_array_of_a_list_is_an_empty_segment_with_gradients_too() -> None:
    x = leaf(X[0])
    found = gsum.max([x[:0], x], each=True)
    close(found, tensor([-math.inf, X[0].max()], dtype=x.dtype))
    close(torch.autograd.grad(found.sum(), x), torch.autograd.grad(x.amax(), x))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("backend", ["eager", BACKEND])
def test_forward_mode_works_inside_a_compiled_function(backend: str) -> None:
    def function(x: Any) -> Any:
        return gsum.sumsq(x) + x[0]

    def with_duals(x: Any) -> Any:
        with forward_ad.dual_level():
            return forward_ad.unpack_dual(function(forward_ad.make_dual(x, x + 1))).tangent

    x = tensor(X[0])
    for derivative, wanted in (
        (with_duals, 2 * x @ (x + 1) + x[0] + 1),
        (torch.func.jacfwd(function), 2 * x + tensor([1, 0, 0])),
        (torch.func.hessian(function), torch.full_like(x, 2).diag()),
    ):
        torch.compiler.reset()
        close(torch.compile(derivative, fullgraph=True, backend=backend)(x), wanted)


def test_a_call_may_mix_inference_tensors_with_others() -> None:
    x = tensor(X)
    with torch.inference_mode():
        y = tensor(X)
    close(torch.compile(lambda x, y: gsum.dot(x, y, 0), backend="eager")(x, y), (x * x).sum(0))


def test_transforms_compose() -> None:
    x = tensor(X)
    for transform in (
        torch.func.jacrev,
        torch.func.jacfwd,
        torch.func.hessian,
        lambda f: torch.func.jacfwd(torch.func.jacfwd(f)),
        lambda f: torch.func.jacrev(torch.func.jacfwd(f)),
        torch.func.functionalize,
    ):
        found = transform(lambda x: gsum.logsumexp(x, 0))(x)
        close(found, transform(lambda x: x.logsumexp(0))(x))


@pytest.mark.parametrize("form", ["axis", "keys"] if IS_EMULATED else FORMS)
def test_vmap_gives_what_a_loop_does(form: str) -> None:
    batch, given = tensor(X)[..., None] * tensor([1.0, -2]), arguments(form, tensor)
    for op in ("dot", "argmax"):
        function = partial(call, op, form, given=given)
        wanted = torch.stack([function(x)[0] for x in batch.unbind(2)])
        close(torch.vmap(function, 2)(batch)[0], wanted)


def test_vmap_takes_batches_of_masks_keys_and_initial_values() -> None:
    x = tensor(X)
    for function, batch in (
        (lambda mask: gsum.sum(x, 0, where=mask), tensor(MASK)),
        (lambda keys: gsum.sum(x, 0, keys=keys, groups=3), tensor([KEYS, KEYS[::-1]])),
        (lambda keys: gsum.sum(x, 0, keys=gsum.group(keys, 3)), tensor([KEYS, KEYS[::-1]])),
        (lambda initial: gsum.sum(x, 0, initial=initial), x[0]),
    ):
        close(torch.vmap(function)(batch), torch.stack([function(item) for item in batch]))


def test_vmap_takes_an_empty_batch_of_keys() -> None:
    x, batch = tensor(X), tensor([KEYS])[:0]
    for function in (
        lambda keys: gsum.sum(x, 0, keys=keys, groups=4),
        lambda keys: gsum.sum(x, 0, keys=gsum.group(keys, 4)),
    ):
        close(torch.vmap(function)(batch), x.new_empty(0, 4, 3))


def test_a_function_of_gsums_compiles_under_vmap() -> None:
    for function, is_whole in ((lambda row: gsum.sum(row), True), (gsum.sum, False)):
        torch.compiler.reset()
        compiled = torch.compile(torch.vmap(function), fullgraph=is_whole, backend="eager")
        close(compiled(tensor(X)), tensor(X.sum(1)))


def test_a_traced_grouping_of_many_keys_has_wide_indices() -> None:
    for length, dtype in ((2**31 - 1, torch.int32), (2**31, torch.int64)):
        grouping = gsum.group(torch.empty(length, dtype=torch.int32, device="meta"), 3)
        assert grouping.indices.dtype == grouping.offsets.dtype == dtype


class Model(torch.nn.Module):
    def forward(self, x: Any, keys: Any) -> Any:
        mean, spread = gsum.meanvar(x, 0, keepdims=True)
        grouped = gsum.sumsq((x - mean) / spread, 0, keys=gsum.group(keys, 3))
        return grouped + gsum.reduce(x, 0, op=gsum.max, dtype=torch.float64, initial=0)


def expected(x: Any, keys: Any) -> Any:
    squares = ((x - x.mean(0)) / x.var(0, correction=0)) ** 2
    sums = [squares[keys == group].sum(0) for group in range(3)]
    return torch.stack(sums) + x.amax(0).clamp(min=0)


@pytest.mark.parametrize("dynamic", [False, True])
def test_a_model_compiles_whole_with_its_gradient(dynamic: bool) -> None:
    torch.compiler.reset()
    model = torch.compile(Model(), fullgraph=True, dynamic=dynamic, backend=BACKEND)
    for rows in (7, 6)[: 1 + dynamic]:
        x, keys = leaf(X[:rows]), tensor(KEYS[:rows])
        close(model(x, keys), expected(x, keys))
        close(gradient(partial(model, keys=keys), x), gradient(partial(expected, keys=keys), x))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("tracer", ["export", "strict", "real", "symbolic", "pre_dispatch", "jit"])
def test_a_traced_model_follows_new_data(tracer: str) -> None:
    from torch.fx.experimental.proxy_tensor import make_fx

    example = tensor(X), tensor(KEYS)
    if tracer in ("export", "strict"):
        rows, file = torch.export.Dim("rows"), io.BytesIO()
        shapes = {0: rows}, {0: rows}
        program = torch.export.export(
            Model(), example, dynamic_shapes=shapes, strict=tracer == "strict"
        )
        torch.export.save(program, file)
        traced = torch.export.load(file).module()
    elif tracer == "jit":
        traced = torch.jit.trace(Model(), example)
    else:
        how = {"pre_dispatch": True} if tracer == "pre_dispatch" else {"tracing_mode": tracer}
        traced = make_fx(Model(), **how)(*example)
    x, keys = tensor(X) ** 3, tensor(KEYS[::-1])
    close(traced(x, keys), expected(x, keys))


def test_compiled_code_tells_gsums_functions_apart() -> None:
    x = tensor(X)
    for function in (lambda x, op: op(x, 0), lambda x, op: gsum.reduce(x, 0, op=op)):
        compiled = torch.compile(function, fullgraph=True, backend="eager")
        close([compiled(x, gsum.min), compiled(x, gsum.max)], [x.amin(0), x.amax(0)])


def test_maps_outs_and_streams_work_when_compiled() -> None:
    def function(x: Any, out: Any) -> Any:
        gsum.sum(x, 0, initial=out, out=out)
        return gsum.reduce(x, 0, map="x * y * p0", others=[x], parameters=[0.5])

    x, out = tensor(X), tensor([1.0, 2, 3]).double()
    close(torch.compile(function, fullgraph=True, backend=BACKEND)(x, out), (x * x).sum(0) / 2)
    close(out, x.sum(0) + tensor([1, 2, 3]))
    close(torch.compile(lambda x: gsum.sum(x, 0, stream=0) + 1, backend="eager")(x), x.sum(0) + 1)


@pytest.mark.filterwarnings("ignore")
def test_what_cannot_be_traced_runs_between_graphs() -> None:
    def function(x: Any, keys: Any) -> Any:
        merged = gsum.merge(gsum.partial(2 * x, 0)[None], x.dtype)
        return merged + 1, gsum.runs(keys + 1)[0]

    found = torch.compile(function, backend="eager")(tensor(X), tensor(KEYS))
    close(found, (tensor(2 * X.sum(0) + 1), tensor(KEYS).unique_consecutive() + 1))


def test_fake_tensors_need_no_gpu_and_gsum_imports_no_framework() -> None:
    program = """import sys, gsum
assert not {"torch", "jax", "cupy", "numpy"} & set(sys.modules)
import torch
f = torch.compile(lambda x: gsum.stats(x, ["mean", "any"], 1), fullgraph=True, backend="eager")
print([(*r.shape, r.dtype) for r in f(torch.empty(2, 3, 4, dtype=torch.int8, device="meta"))])
"""
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert printed == "[(2, 4, torch.float64), (2, 4, torch.bool)]\n"


@needs_gpu
def test_a_cuda_graph_replays_both_passes() -> None:
    keys = tensor(KEYS)
    graphed = torch.cuda.make_graphed_callables(partial(Model(), keys=keys).__call__, (leaf(),))
    x = leaf(X**3)
    close(gradient(graphed, x), gradient(partial(expected, keys=keys), x))
