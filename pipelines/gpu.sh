#!/bin/sh
# On a machine with an NVIDIA GPU, after pip install '.[dev]': the GPU tests, and then the GPU benchmark.
set -eu
cd "$(dirname "$0")/.."
python -c "import vidtext; vidtext.open_scorer(device='cuda')"  # or the tests would all be skipped
status=0
python -m pytest -q -m gpu tests/scorers || status=$?
python pipelines/benchmark.py --device cuda --only network batch
exit $status
