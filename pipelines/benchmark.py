"""Times vidtext and its peers in turn, and prints the tables of docs/speed.md.

    pip install '.[ocr]' psutil
    python pipelines/benchmark.py [VIDEO...] [--only PART...] [--device cuda]

Each VIDEO is real footage. Parts that need known text make their own clips. It needs the ffmpeg program and Pillow, and
the parts element, watch, outages and soak need GStreamer. The parts library and redaction run only if named, and only
on the VIDEOs. PEER_DETECTOR names the peer's .onnx file, which is otherwise RapidOCR's larger one.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))  # for the samples

from pipelines.bench import files, live, monitoring, network, reading, real
from pipelines.bench.clips import Bench

PARTS = {
    "scans": files.scans,
    "start": files.start_up,
    "long": files.long_video,
    "parts": files.parts,
    "interfaces": files.interfaces,
    "ocr": reading.reading,
    "batch": files.batches,
    "network": network.networks,
    "element": live.element,
    "watch": live.streams,
    "outages": live.outages,
    "monitored": monitoring.monitored,
    "soak": monitoring.soak,
}
REAL_PARTS = {"library": real.library, "redaction": real.redaction}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("videos", nargs="*", type=Path)
    parser.add_argument(
        "--only", nargs="+", choices=PARTS | REAL_PARTS, default=[part for part in PARTS if part != "soak"]
    )
    parser.add_argument("--ocr", action="store_const", dest="only", const=["ocr"], help="the same as --only ocr")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--clips", type=Path, help="a folder to keep the made clips in, for the next run")
    parser.add_argument("--count", type=int, default=500, help="the clips that library cuts from the videos")
    parser.add_argument("--longest", type=int, default=600, help="the most seconds to which footage is repeated")
    parser.add_argument("--rounds", type=int, default=3, help="of the scans and of decoding alone")
    options = parser.parse_args()
    if "PEER_DETECTOR" not in os.environ:
        print("PEER_DETECTOR is not set, so the peer is RapidOCR's slower detector: see docs/speed.md", file=sys.stderr)
    with tempfile.TemporaryDirectory() as folder:
        given = options.videos, options.device, options.count, options.longest, options.rounds
        bench = Bench(options.clips or Path(folder), Path(folder), *given)
        for part in options.only:
            (PARTS | REAL_PARTS)[part](bench)
