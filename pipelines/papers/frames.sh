#!/bin/sh
# The table of video frames in docs/papers.md, in 15 minutes on one CPU thread: frames.sh TRAIN TEST OUT
# TRAIN and TEST are the manifests that pipelines/model/label.py writes. Run it again to resume.
set -eu
train=${1:?usage: frames.sh TRAIN TEST OUT} test=$2 out=$3 here=$(dirname "$0")
export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 OPENCV_FOR_THREADS_NUM=1 CUDA_VISIBLE_DEVICES=

balanced() { python "$here/balance.py" "$@" msr-vtt youtube tvsum web anime speeches sounds tiktok; }
mkdir -p "$out"
balanced "$train" 600 >"$out/train.jsonl"
balanced "$test" 200 >"$out/test.jsonl"

measure() { "$here/measure.sh" "$out/train.jsonl" "$out/test.jsonl" "$out/$1" --arch "$@"; }
measure_vgg() { measure "$@" --set size_px=224 --set frozen_stages=5 --set hidden_units=256; }
measure_vgg mspnet-vgg16 --steps 250 --batch-size 2 --learning-rate 0.0002 --set optimizer=adamw
measure_vgg spp-net --steps 75 --batch-size 8 --learning-rate 0.0003
measure cnn-coding --steps 160 --set size_px=240 --set mining_rounds=1 --set mining_images=50 --set svm_images=240
measure cnn --steps 120 --batch-size 8
measure llc --set size_px=240 --set codewords=512
measure mser-adaboost-llc --set size_px=240 --set codewords=512 --set svm_images=400
python "$here/compare.py" "$out/curves.png" "$out"/*.json
