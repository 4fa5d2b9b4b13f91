#!/usr/bin/env bash
# The Python package against PyTorch, CuPy and JAX.
# tests/run: gpu, slow
# shellcheck source=run.sh
source "$GSUM_SOURCE/tests/python/run.sh"

# Each library takes seconds to start, so they run side by side.
declare -A jobs
for library in torch cupy jax; do
    run_pytest $library frameworks.py >$library.log 2>&1 &
    jobs[$library]=$!
done
status=0
for library in "${!jobs[@]}"; do
    wait "${jobs[$library]}" || status=1
    cat "$library.log"
done
exit $status
