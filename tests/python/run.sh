# Runs pytest on the package that `make python` built. Sourcing it skips a suite that cannot run.
# shellcheck shell=bash

export PYTHONPATH=$BUILD/python${PYTHONPATH:+:$PYTHONPATH} PYTHONDONTWRITEBYTECODE=1

[[ -f $BUILD/python/gsum/_core.abi3.so ]] || { echo "it needs Python's headers" && exit 77; }
python=$("$GSUM_SOURCE/tests/python/find-python") ||
    { echo "it needs pytest, NumPy and Hypothesis, which 'make test' fetches" && exit 77; }

# run_pytest WORD FILE...: the tests of those files that have the word in their names.
run_pytest() {
    local word=$1 only=${GSUM_TEST_ONLY:-test}
    shift
    "$python" -m pytest -q --tb=short -k "$word and ${only//\*/}" \
        "${@/#/$GSUM_SOURCE/tests/python/test_}" || (($? == 5)) # 5: none was chosen
}
