#!/bin/sh
# Trains one method and scores it: measure.sh TRAIN TEST OUT/NAME [options of vidtext train]
# Writes NAME.safetensors and NAME.json. Run it again to resume; what is finished is kept.
set -eu
train=${1:?usage: measure.sh TRAIN TEST OUT/NAME [options]} test=$2 name=$3
shift 3
mkdir -p "$(dirname "$name")"
[ -f "$name.safetensors" ] || python -m vidtext train "$train" --out "$name.safetensors" "$@"
[ -s "$name.json" ] || python -m vidtext eval "$test" --model "$name.safetensors" >"$name.json"
