"""On a GPU, the package agrees with PyTorch, CuPy and JAX on their own arrays and streams."""

import math
import os
import runpy
import sys
from pathlib import Path
from subprocess import PIPE, Popen
from types import SimpleNamespace
from typing import Any

import numpy as np
import pytest

import gsum
from watch import python_calls

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

HOST = np.random.default_rng(1).integers(-4, 5, (6, 40, 50)).astype("f4")
SPIN = 100_000_000  # cycles that keep a stream busy while the host goes on


@pytest.fixture
def torch() -> Any:
    module = pytest.importorskip("torch")
    if not module.cuda.is_available():
        pytest.skip("this PyTorch has no CUDA")
    return module


@pytest.fixture
def cupy() -> Any:
    return pytest.importorskip("cupy")


@pytest.fixture
def jax() -> Any:
    module = pytest.importorskip("jax")
    if module.default_backend() != "gpu":
        pytest.skip("this JAX has no CUDA")
    return module


def views(x: Any) -> list[Any]:
    return [x, x.swapaxes(0, 2), x[1:, ::3, 1:]]


def test_torch_agrees_on_views_the_first_time_and_again(torch: Any) -> None:
    x = torch.tensor(HOST, device="cuda")
    for view in 2 * [*views(x), x[0, 0].expand(7, 50)]:
        for axis in (None, 1, (0, -1)):
            torch.testing.assert_close(gsum.sum(view, axis), view.sum(axis))
        torch.testing.assert_close(gsum.argmax(view, -1), view.argmax(-1))


def test_torch_agrees_on_each_operator_and_type(torch: Any) -> None:
    x = torch.tensor(HOST, device="cuda")
    close = torch.testing.assert_close
    for name in ("mean", "any", "all", "count_nonzero", "argmin", "logsumexp"):
        close(getattr(gsum, name)(x, 1), getattr(torch, name)(x, 1))
    close(gsum.var(x, 2, ddof=1, keepdims=True), x.var(2, keepdim=True))
    close(gsum.norm(x), torch.linalg.vector_norm(x))
    close(gsum.dot(x, x, axis=None), (x * x).sum())
    close(gsum.minmax(x), tuple(torch.aminmax(x)))
    close(gsum.sum(x, dtype=torch.float64), x.sum(dtype=torch.float64))
    close(gsum.sum(x[:0], 0), x[:0].sum(0))
    for dtype in (torch.bfloat16, torch.float16, torch.int8, torch.bool, torch.complex64):
        close(gsum.sum(x.to(dtype), 1), x.to(dtype).sum(1))


def test_torchs_conjugated_and_negated_views_are_respected(torch: Any) -> None:
    z = torch.tensor(HOST[0] + 1j * HOST[1], device="cuda")
    for view in (z, z, z.conj(), z.imag, z.imag, z.conj().imag):
        torch.testing.assert_close(gsum.sum(view), view.sum())
    with pytest.raises(ValueError, match="conjugated"):
        gsum.sum(z, out=z.sum().conj())


def test_torchs_host_tensors_are_refused(torch: Any) -> None:
    x = torch.ones(5, device="cuda")
    assert gsum.sum(x) == gsum.sum(x) == 5
    for refused in (x.cpu(), x.cpu().requires_grad_()):
        with pytest.raises(TypeError, match="cuda"):
            gsum.sum(refused)


def test_torchs_out_is_written_in_place_and_autograd_is_told(torch: Any) -> None:
    x = torch.tensor(HOST[0], device="cuda")
    table = torch.zeros(50, 3, device="cuda")
    for column in range(3):
        version = table._version
        gsum.sum(x, 0, out=table[:, column])
        assert table._version > version
    torch.testing.assert_close(table, x.sum(0)[:, None].expand(50, 3))


def test_a_repeated_torch_call_runs_no_python(torch: Any) -> None:
    if not hasattr(torch.Tensor, "__dlpack_c_exchange_api__"):
        pytest.skip("it needs PyTorch 2.10")
    x, out = torch.ones(5, device="cuda"), torch.zeros((), device="cuda")
    for _ in range(2):
        gsum.sum(x, out=out)
    weights = torch.nn.Parameter(x + torch.arange(5, device="cuda"))
    with torch.no_grad(), python_calls() as names:
        assert gsum.sum(2 * x, out=out) == 10
        assert (*gsum.minmax(weights), gsum.dot(x, weights), gsum.sum(x[:3])) == (1, 5, 15, 3)
    assert not names


def test_torchs_subclasses_modes_and_results_are_as_usual(torch: Any) -> None:
    class Subclass(torch.Tensor):
        pass

    x = torch.tensor(HOST, device="cuda")
    for _ in range(2):
        assert torch.equal(gsum.sum(x.as_subclass(Subclass).mT, 1), x.sum(2))
        with torch.device("meta"):
            assert gsum.sum(x, 0, keepdims=True).stride() == (2000, 50, 1)
        with torch.inference_mode():
            out = gsum.sum(x, 0)
            assert out.is_inference() and gsum.sum(x, 0, initial=out, out=out) is out
        assert torch.equal(out, 2 * x.sum(0))
        assert gsum.sum(x).resize_(100).requires_grad_().is_cuda
    assert torch.equal(gsum.sum(x.to(torch.float8_e5m2), 0), x.sum(0))
    for refused in (x.to_sparse(), x.to(torch.float8_e5m2fnuz), x.byte().view(torch.uint4)):
        with pytest.raises(TypeError, match=r"dense|no dtype"):
            gsum.sum(refused)


@pytest.mark.parametrize("named", [False, True])
def test_torchs_work_is_ordered_with_a_side_stream(torch: Any, named: bool) -> None:
    x = torch.zeros(1 << 20, device="cuda")
    torch.cuda.synchronize()
    stream = torch.cuda.Stream() if named else None
    with torch.cuda.stream(torch.cuda.Stream()):
        for value in (1, 2, 3):
            torch.cuda._sleep(SPIN)
            total = gsum.sum(x.fill_(value), stream=stream)
            x.zero_()
            assert total.item() == value << 20


@pytest.mark.parametrize("warm", [False, True])
def test_a_torch_graph_replays_on_new_data(torch: Any, warm: bool) -> None:
    x = torch.zeros(300 + warm, 4000, device="cuda", dtype=torch.int32)
    out = torch.zeros((), device="cuda", dtype=torch.int64)
    for _ in range(2 * warm):
        gsum.sum(x, out=out), gsum.max(x, 0)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        gsum.sum(x, out=out)
        peaks = gsum.max(x, 0)
    for _ in range(2):
        x.random_(1000)
        graph.replay()
        assert out == x.sum() and torch.equal(peaks, x.amax(0))


def test_a_side_stream_joins_torchs_graph(torch: Any) -> None:
    x = torch.zeros(1 << 20, device="cuda", dtype=torch.int32)
    graph, side = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    with torch.cuda.graph(graph):
        doubled = 2 * gsum.sum(x + 1, stream=side)
        with pytest.raises(ValueError, match="captured"):
            gsum.sum(x, stream=0)
    for value in (1, 2):
        x.fill_(value)
        graph.replay()
        assert doubled.item() == 2 * (value + 1) << 20


def test_torchs_exact_sums_are_fsums_on_views_and_in_a_graph(torch: Any) -> None:
    x = torch.zeros(7, 30001, device="cuda", dtype=torch.float64)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        rows = gsum.sum(x, 1, exact=True)
    for giant in (0, 1e300):
        x.normal_()
        x[::2, 5], x[::2, -5] = giant, -giant
        graph.replay()
        expected = [math.fsum(row) for row in x.tolist()]
        assert rows.tolist() == expected
        assert gsum.sum(x.T.contiguous(), 0, exact=True).tolist() == expected
        assert gsum.sum(x, exact=True).item() == math.fsum(x.flatten().tolist())


def test_a_repeated_torch_call_keeps_exact_and_ordinary_apart(torch: Any) -> None:
    x = torch.tensor([2.0**100, 1, 2.0**-100, -(2.0**100), -1], device="cuda")
    for _ in range(3):
        gsum.sum(x, exact=False)
        assert gsum.sum(x, exact=True).item() == 2.0**-100


def test_a_torch_call_can_be_tuned_and_explained(torch: Any) -> None:
    x = torch.ones(300, 1000, device="cuda", dtype=torch.int16)
    row = gsum.tune(x, 1, op="max", quick=True, budget=600)
    call = gsum.explain(x, 1, op="max")
    assert (call.rung, call.config) == ("tuned", row["config"])
    assert torch.equal(gsum.max(x, 1), x.amax(1))


def test_the_pytorch_example_matches_pytorch(torch: Any, capsys: pytest.CaptureFixture) -> None:
    runpy.run_path(str(Path(__file__).parents[2] / "examples/pytorch.py"))
    printed = capsys.readouterr().out
    assert printed.count("agrees with PyTorch: True") == 3
    assert printed.count("has the same bits: True") == 3


def test_the_torch_distributed_example_has_the_same_bits_for_any_ranks(torch: Any) -> None:
    example = str(Path(__file__).parents[2] / "examples/distributed.py")
    launch = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--standalone",
        "--local-addr=127.0.0.1",
    ]
    jobs = [Popen([*launch, f"--nproc-per-node={n}", example], stdout=PIPE) for n in (1, 2, 3)]
    (printed,) = {job.communicate()[0].decode() for job in jobs}
    assert "equals math.fsum: True" in printed


def test_cupy_agrees_on_views(cupy: Any) -> None:
    x = cupy.asarray(HOST)
    for view in 2 * [*views(x), x[::-1, :, ::-2]]:
        for name, axis in (("sum", None), ("sum", 1), ("argmax", -1)):
            got = getattr(gsum, name)(view, axis)
            assert isinstance(got, cupy.ndarray)
            expected = getattr(view, name)(axis).get()
            np.testing.assert_array_equal(got.get(), expected, strict=True)


def test_cupys_pairs_outs_and_initial_values_agree(cupy: Any) -> None:
    x, out = cupy.asarray(HOST), cupy.ones((), "f4")
    assert [a.item() for a in gsum.minmax(x)] == [HOST.min(), HOST.max()]
    assert gsum.dot(x, x[0], None, initial=out, out=out).item() == (HOST * HOST[0]).sum() + 1
    assert gsum.sum(x[:0], 0).tolist() == HOST[:0].sum(0).tolist()


def test_a_result_outlives_a_cupy_stream_that_was_given_as_a_handle(cupy: Any) -> None:
    x, stream = cupy.ones(1 << 22, "f4"), cupy.cuda.Stream(non_blocking=True)
    foreign = SimpleNamespace(__cuda_array_interface__=x.__cuda_array_interface__)
    total = gsum.sum(foreign, stream=stream.ptr)
    del stream
    assert total.item() == cupy.asarray(total).item() == 1 << 22


def test_cupys_exact_sums_are_fsums(cupy: Any) -> None:
    host = np.random.default_rng(2).normal(size=(3000, 5)) * 1e6
    for _ in range(2):
        got = gsum.sum(cupy.asarray(host)[::-1], 0, exact=True)
        assert got.tolist() == [math.fsum(column) for column in host.T]


@pytest.mark.parametrize("named", [False, True])
def test_cupys_work_is_ordered_with_a_side_stream(cupy: Any, named: bool) -> None:
    source = f"""extern "C" __global__ void late(float *x, float value) {{
        for (long long start = clock64(); clock64() - start < {SPIN};) {{}}
        x[threadIdx.x] = value; }}"""
    fill_late = cupy.RawKernel(source, "late")
    stream = cupy.cuda.Stream(non_blocking=True) if named else None
    with cupy.cuda.Stream(non_blocking=True):
        x = cupy.zeros(256, "f4")
        for value in (1, 2):
            fill_late((1,), (256,), (x, np.float32(value)))
            assert gsum.sum(x, stream=stream).item() == 256 * value


def test_jax_agrees_and_gets_fresh_arrays_of_its_own_types(jax: Any) -> None:
    x = jax.device_put(HOST)
    for array, name, axis in ((x, "sum", 1), (x, "argmax", -1), (x.astype("bfloat16"), "max", 1)):
        got, expected = getattr(gsum, name)(array, axis), getattr(array, name)(axis)
        assert isinstance(got, jax.Array) and got.dtype == expected.dtype
        assert got.tolist() == expected.tolist()
    sums = [gsum.sum(a) for a in (x, x + 1)]
    assert [float(s) for s in sums] == [HOST.sum(), (HOST + 1).sum()]
    with pytest.raises(ValueError, match="read-only"):
        gsum.sum(x, out=sums[0])


def test_torch_agrees_on_segments_bags_and_runs(torch: Any) -> None:
    x = torch.tensor(HOST[0], device="cuda")
    offsets = torch.tensor([0, 7, 7, 40], device="cuda")
    indices = torch.arange(40, device="cuda") * 7 % 13
    close = torch.testing.assert_close
    close(gsum.sum(x, 0, offsets=offsets), torch.segment_reduce(x, "sum", offsets=offsets))
    bags = torch.nn.functional.embedding_bag(indices, x, offsets[:-1], mode="sum")
    close(gsum.sum(x, 0, offsets=offsets, indices=indices), bags)
    unique, starts = gsum.runs(indices // 5)
    close((unique, starts.diff()), torch.unique_consecutive(indices // 5, return_counts=True))
    gsum.sum(x, 0, offsets=offsets.flip(0))
    with pytest.raises(gsum.Error, match="offsets"):
        gsum.synchronize(x)


def test_jax_gets_runs_with_offsets_of_a_type_that_it_has(jax: Any) -> None:
    unique, offsets = gsum.runs(jax.numpy.array([3, 3, 1]))
    assert (unique.tolist(), offsets.tolist()) == ([3, 1], [0, 2, 3])
    assert gsum.sum(jax.numpy.ones(3), offsets=offsets).tolist() == [2, 1]


def test_torch_agrees_on_index_add_and_bincount(torch: Any) -> None:
    x = torch.tensor(HOST[0], device="cuda")
    keys = torch.arange(40, device="cuda") * 7 % 13
    close = torch.testing.assert_close
    wanted = torch.zeros(13, 50, device="cuda").index_add_(0, keys, x)
    close(gsum.sum(x, 0, keys=keys, groups=13), wanted)
    close(gsum.sum(x, 0, keys=gsum.group(keys, 13)), wanted)
    close(gsum.sum(x[:, 0], keys=keys, groups=13), wanted[:, 0])
    close(gsum.count(keys=keys, groups=13), torch.bincount(keys))
