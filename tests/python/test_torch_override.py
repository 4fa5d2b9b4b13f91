"""With gsum.torch.enable(), PyTorch's own operators give PyTorch's answers."""

import itertools
import os
from functools import partial
from typing import Any

import pytest

import gsum
from forms import IS_EMULATED, KEYS, X
from on_torch import DEVICE, needs_gpu, tensor, torch

close = partial(torch.testing.assert_close, equal_nan=True, check_stride=True)
# The names in PyTorch's database of samples. Some have several variants.
SAMPLED = """sum nansum prod mean amin amax min max aminmax argmin argmax any all count_nonzero
logsumexp var std var_mean std_mean linalg.vector_norm index_add scatter_add scatter_reduce
_segment_reduce bincount""".split()  # noqa: SIM905
DTYPES = os.environ.get("GSUM_TEST_DTYPES", "float32 int64").split()


def outcome(function: Any, *args: Any, **keywords: Any) -> Any:
    try:
        return function(*args, **keywords)
    except (RuntimeError, IndexError, ValueError, TypeError) as error:
        return type(error).__name__ + str(error)


def assert_same(found: Any, wanted: Any) -> None:
    if isinstance(wanted, str):
        assert found == wanted
    else:
        close(found, wanted, rtol=1e-4, atol=1e-4)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", SAMPLED)
def test_pytorchs_own_samples_get_its_answers_and_errors(name: str, record_property: Any) -> None:
    if IS_EMULATED and "GSUM_TEST_EXAMPLES" not in os.environ:
        pytest.skip("it compiles too many kernels for the emulator")
    pytest.importorskip("expecttest")
    from torch.testing._internal.common_methods_invocations import op_db

    samples = reached = 0
    for op in (op for op in op_db if op.name == name and op.variant_test_name != "binary"):
        dtypes = {getattr(torch, dtype) for dtype in DTYPES} & op.supported_dtypes(DEVICE)
        inputs = [op.sample_inputs(DEVICE, dtype) for dtype in sorted(dtypes, key=str)]
        mistakes = op.error_inputs(DEVICE) if op.error_inputs_func else ()
        # These are given only for the CPU, which can refuse an index at once.
        mistakes = [m.sample_input for m in mistakes if "index 34" not in m.error_regex]
        for sample in itertools.chain(*inputs, mistakes):
            run = partial(outcome, op, sample.input, *sample.args, **sample.kwargs)
            wanted = run()
            with gsum.torch.enable(min_elements=0) as override:
                found = run()
            assert_same(found, wanted)
            samples, reached = samples + 1, reached + bool(override.served)
    record_property("note", f"{reached} of {samples} samples reached gsum")
    assert reached > 0


@pytest.mark.parametrize("ord", [2] if IS_EMULATED else [1, 2])
def test_a_lists_norms_are_pytorchs(ord: int) -> None:
    tensors = [tensor(X), tensor(X).T[1:], tensor(X)[:0], tensor(X)[0, 0]]
    with gsum.torch.enable() as override:
        found = torch._foreach_norm(tensors, ord)
    close(found, torch._foreach_norm(tensors, ord))
    assert override.served["_foreach_norm.Scalar"] == 1


def test_gradients_are_clipped_as_pytorch_clips_them() -> None:
    def clip() -> Any:
        parameters = [torch.nn.Parameter(tensor(values)) for values in (X, X[0])]
        for parameter in parameters:
            parameter.grad = 2 * parameter.detach()
        return torch.nn.utils.clip_grad_norm_(parameters, 1), [p.grad for p in parameters]

    with gsum.torch.enable() as override:
        found = clip()
    close(found, clip())
    assert override.served == {"get_total_norm": 1}


@pytest.mark.filterwarnings("ignore")
def test_a_total_norm_is_seen_by_tracers_and_by_forward_mode() -> None:
    def norm(x: Any) -> Any:
        return torch.nn.utils.get_total_norm([x], foreach=False)

    x, forward_ad = tensor(X), torch.autograd.forward_ad
    with gsum.torch.enable():
        traced = torch.jit.trace(norm, x, check_trace=False)
        with forward_ad.dual_level():
            change = forward_ad.unpack_dual(norm(forward_ad.make_dual(x, x))).tangent
    close((traced(2 * x), change), (2 * x.norm(), x.norm()))


def test_min_elements_is_checked() -> None:
    for value, kind in (("a", TypeError), (None, TypeError), (-1, ValueError)):
        with pytest.raises(kind, match="min_elements"):
            gsum.torch.enable(min_elements=value)


def test_it_serves_a_compiled_function_between_its_graphs() -> None:
    def function(keys: Any, weights: Any) -> Any:
        sums = (keys + 1).bincount(weights)
        return sums.index_add(0, keys + 1, weights), torch.nn.utils.get_total_norm([sums])

    given = tensor(KEYS), tensor(X[:, 0])
    with gsum.torch.enable() as override:
        found = torch.compile(function, backend="eager")(*given)
    close(found, function(*given))
    assert override.served["bincount"] == 1


def test_it_lasts_for_a_block_or_until_it_is_disabled() -> None:
    x = tensor(X)
    outer = gsum.torch.enable(min_elements=22)
    with gsum.torch.enable(min_elements=21) as inner:
        close(x.sum(0), tensor(X.sum(0)))
    x.sum(0)
    gsum.torch.disable()
    x.sum(0)
    name = "sum.dim_IntList"
    assert (inner.served[name], outer.served[name], outer.declined[name]) == (1, 0, 1)


@pytest.mark.parametrize("how", ["sum", "mean"])
@pytest.mark.parametrize("include_self", [False, True])
def test_a_scatter_and_its_gradient_are_pytorchs(how: str, include_self: bool) -> None:
    source, base = tensor(X, requires_grad=True), tensor(X[:4])
    vector = tensor(KEYS).abs()[:, None].expand(7, 3)
    for index in (vector, (vector + tensor([0, 1, 2])) % 3):

        def run(index: Any = index) -> Any:
            result = base.clone().scatter_reduce_(0, index, source, how, include_self=include_self)
            return result, torch.autograd.grad(result.square().sum(), source)

        with gsum.torch.enable() as override:
            found = run()
        close(found, run())
        assert override.served["scatter_reduce_.two"] == 1


@pytest.mark.parametrize("index", [-1, 4])
def test_an_index_out_of_range_is_an_error(index: int) -> None:
    x = tensor(X[:4])
    with gsum.torch.enable(), pytest.raises(RuntimeError, match="key"):
        gsum.synchronize(x.index_add_(0, tensor([0, index]), tensor(X[:2])))


@pytest.mark.parametrize("index", [2**62, -(2**63)])
def test_a_huge_index_does_not_wrap_into_range(index: int) -> None:
    x = tensor(X.T[:, :4].copy())
    with gsum.torch.enable(), pytest.raises(RuntimeError, match="key"):
        gsum.synchronize(x.scatter_add_(0, tensor([[index, 0, 1, 2]]), x[:1].clone()))


def test_what_gsum_would_answer_differently_is_left_to_pytorch() -> None:
    x = tensor(X)
    for run in (
        lambda: x.sum(dtype=torch.int64),
        lambda: x.long().mean(),
        lambda: x.cfloat().amax(),
        lambda: x.sum(2),
        lambda: x.norm(3),
        lambda: x.index_add(0, tensor([0]), x),
        lambda: x.index_add_(0, tensor([1, 0]), x[:2], alpha=2),
        lambda: torch.segment_reduce(x.half(), "max", offsets=tensor([0, 7]), initial=-1e9),
    ):
        with gsum.torch.enable(min_elements=0) as override:
            found = outcome(run)
        assert_same(found, outcome(run))
        assert override.declined and not override.served


@needs_gpu
def test_float_scatters_repeat_their_bits() -> None:
    source, index = torch.randn(1 << 20, 4, device=DEVICE), torch.randint(50, (1 << 20,)).cuda()
    with gsum.torch.enable():
        sums = [source.new_zeros(50, 4).index_add_(0, index, source) for _ in range(3)]
    assert all(torch.equal(sums[0], again) for again in sums)
