// The kernels that tests/header/test_export.c runs.
#define CHECK_GRID(threads) check_grid<threads>(ramp, count, partials, wrong)

extern "C" __global__ void check(const int *ramp, int count, long long *partials, int *wrong)
{
    switch (blockDim.x) {
    case 1:
        return CHECK_GRID(1);
    case 7:
        return CHECK_GRID(7);
    case 32:
        return CHECK_GRID(32);
    case 33:
        return CHECK_GRID(33);
    case 96:
        return CHECK_GRID(96);
    case 1000:
        return CHECK_GRID(1000);
    default:
        return CHECK_GRID(1024);
    }
}

static cudaError_t launch(char header, const int *x, long long n, long *out, void *workspace)
{
    switch (header) {
    case 't':
        return two::launch(x, n, out, workspace);
    case 'i':
        return two::launch(x, n, out, workspace, 0, out);
    case 'l':
        return last::launch(x, n, out, workspace);
    case 'v':
        return overlapping::launch(x, n, out, workspace);
    case 'x':
        return two::launch(x, n, (long *)x, workspace);
    case 'w':
        return two::launch(x, n, (long *)workspace, workspace);
    case 'o':
        return one::launch(x, n, (int *)out, nullptr);
    case 'a':
        return place::launch(x, n, out, (int *)(out + 1), workspace);
    case 'm':
        return mapped::launch(x, x + 1, n, 3, out, workspace);
    case 'c':
        return columns::launch(x, out, workspace);
    case 'b':
        return backwards::launch(x + 4000, out, workspace);
    default:
        return pairs::launch(x, n, out, workspace);
    }
}

extern "C" __global__ void call_launcher(launcher_record *to, char header, const int *input,
                                         long long count, long *results, void *workspace)
{
    record = to;
    record->status = launch(header, input, count, results, workspace);
}

extern "C" __global__ void workspace_bytes(char header, size_t *bytes)
{
    const char letters[] = "tiloamcbpvxw";
    const size_t sizes[] = {
        two::WORKSPACE_BYTES,         two::WORKSPACE_BYTES,       last::WORKSPACE_BYTES,
        one::WORKSPACE_BYTES,         place::WORKSPACE_BYTES,     mapped::WORKSPACE_BYTES,
        columns::WORKSPACE_BYTES,     backwards::WORKSPACE_BYTES, pairs::WORKSPACE_BYTES,
        overlapping::WORKSPACE_BYTES, two::WORKSPACE_BYTES,       two::WORKSPACE_BYTES};
    for (int i = 0; letters[i]; i++)
        if (letters[i] == header)
            *bytes = sizes[i];
}
