#!/bin/sh
# The table of photos in docs/papers.md, by short runs on one CPU thread: photos.sh TRAIN TEST OUT
# Run it again to resume.
set -eu
train=${1:?usage: photos.sh TRAIN TEST OUT} test=$2 out=$3 here=$(dirname "$0")
export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 OPENCV_FOR_THREADS_NUM=1 CUDA_VISIBLE_DEVICES=

measure() { "$here/measure.sh" "$train" "$test" "$out/$1" --arch "$@"; }
measure mspnet-vgg16 --steps 1000 --batch-size 4 --learning-rate 0.00004 \
    --set size_px=224 --set frozen_stages=3 --set optimizer=adamw
measure cnn-coding --steps 2800 --set mining_images=300 --set svm_images=1200
measure spp-net --steps 150 --set size_px=224 --set frozen_stages=4
measure cnn --steps 200
measure llc --set svm_images=1500
measure mser-adaboost-llc --set svm_images=1200
[ -s "$out/shipped.json" ] || python -m vidtext eval "$test" >"$out/shipped.json"
[ -s "$out/rapidocr.json" ] || python "$here/ocr_detector.py" "$test" >"$out/rapidocr.json"
python "$here/compare.py" "$out/curves.png" "$out"/*.json
