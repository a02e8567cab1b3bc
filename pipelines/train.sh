#!/bin/sh
# Makes the data and trains a model as the shipped one was: pipelines/train.sh CLONES STILLS OUT [options of vidtext train]
# docs/model-card.md says what CLONES and STILLS hold. It uses a GPU if there is one. Run it again to resume.
# SCALE multiplies the steps: 1 is 75 minutes of one CPU core, and a GPU can afford 20.
set -eu
clones=$1 stills=$2 out=$3
shift 3
here=$(dirname "$0")
export OMP_NUM_THREADS=1
model=$here/../tests/stored/model-0.2.0.safetensors
mkdir -p "$out"
[ -f "$out/photos/done" ] || { python "$here/model/photos.py" "$clones" "$stills" "$out/photos" && touch "$out/photos/done"; }
python "$here/model/footage.py" "$clones" "$out/footage"
python "$here/model/teach.py" "$out/footage" "$model"
python "$here/model/label.py" "$out/footage"

# Each round mines the mistakes of the one before.
round=0
while read -r part steps rate; do
    round=$((round + 1))
    [ -f "$out/$round.safetensors" ] ||
        python -m vidtext train "$out/footage/train.jsonl" "$out/photos/photos.jsonl" --start "$model" --part "$part" \
            --steps $((steps * ${SCALE:-1})) --learning-rate "$rate" --batch-size 8 --seed $round \
            --out "$out/$round.safetensors" "$@" </dev/null
    model=$out/$round.safetensors
done <<ROUNDS
finder 3700 0.001
verifier 3100 0.002
finder 5000 0.0006
finder 2000 0.00035
verifier 10800 0.0015
letters 4600 0.004
ROUNDS
python "$here/model/scout.py" "$model" "$out/model.safetensors" "$out/footage/train.jsonl" "$out/photos/photos.jsonl"
model=$out/model.safetensors
python -m vidtext eval "$out/footage/validation.jsonl" --model "$model" --out "$out/validation.json"
python -m vidtext eval "$out/footage/text-free.json" --model "$model" --out "$out/false-segments.json"
