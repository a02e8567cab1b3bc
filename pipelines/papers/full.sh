#!/bin/sh
# Every method at its full size and schedule, for a GPU and a set such as TextDis: full.sh TRAIN TEST OUT
# Run it again to resume.
set -eu
train=${1:?usage: full.sh TRAIN TEST OUT} test=$2 out=$3 here=$(dirname "$0")

for arch in mspnet-vgg16 cnn-coding spp-net cnn llc mser-adaboost-llc; do
    "$here/measure.sh" "$train" "$test" "$out/$arch" --arch "$arch" --device cuda
done
python "$here/compare.py" "$out/curves.png" "$out"/*.json
