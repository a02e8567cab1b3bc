#!/bin/sh
# MSP-Net's two ablations: ablations.sh TRAIN TEST OUT [options of vidtext train]
# Without options, each of the seven runs has the paper's full schedule. Run it again to resume.
set -eu
train=${1:?usage: ablations.sh TRAIN TEST OUT [options]} test=$2 out=$3 here=$(dirname "$0")
shift 3

for setting in stages=3,4,5 stages=4,5 stages=5 grids=1 grids=3 grids=5 grids=7; do
    "$here/measure.sh" "$train" "$test" "$out/$setting" --arch mspnet-vgg16 --set "$setting" "$@"
done
python "$here/compare.py" "$out/curves.png" "$out"/*.json
