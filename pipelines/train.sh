#!/bin/sh
# Trains the shipped model on one 80 GB GPU: pipelines/train.sh STILLS.jsonl POOL OUT [options of vidtext train]
# POOL is what gather.py wrote. Run it again to resume.
set -eu
stills=$1 pool=$2 out=$3
shift 3
export OMP_NUM_THREADS=1
mkdir -p "$out"
[ -f "$out/teacher.safetensors" ] ||
    python -m vidtext train "$stills" "$pool/labelled.jsonl" --arch teacher --out "$out/teacher.safetensors" \
        --minutes "${TEACHER_MINUTES:-3.5}" --batch-size 24 --learning-rate 0.0004 "$@"
python -m vidtext train "$stills" "$pool/labelled.jsonl" "$pool/unlabelled.jsonl" \
    --teacher "$out/teacher.safetensors" --out "$out/mspnet-slim.safetensors" \
    --minutes "${MINUTES:-8}" --steps 100000 --batch-size 24 --replay 4 --learning-rate 0.003 "$@"
