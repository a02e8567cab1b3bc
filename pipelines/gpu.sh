#!/bin/sh
# On a machine with an NVIDIA GPU, after pip install '.[dev]': the GPU tests, and then the benchmark of docs/cuda.md.
#   pipelines/gpu.sh [VIDEO...]
set -eu
root="$(dirname "$0")/.."
export PYTHONPATH="$root${PYTHONPATH:+:$PYTHONPATH}"
python -c "import vidtext; vidtext.open_scorer(device='cuda')"  # or the tests would all be skipped
status=0
python -m pytest -q -m gpu "$root"/tests/scorers/test_cuda.py "$root"/tests/scorers/test_devices.py \
    "$root"/tests/scorers/test_workers.py "$root"/tests/runners/test_memory.py || status=$?
python -m pipelines.bench.gpu "$@"
exit $status
