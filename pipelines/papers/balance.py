"""Prints a manifest in which an image's collection says nothing of its label: `balance.py MANIFEST COUNT FOLDER...`.

Each folder gives as many images with text as without, from as many different videos as it can.
"""

import json
import sys
from collections import Counter, defaultdict
from itertools import chain, islice, zip_longest
from pathlib import Path
from random import Random

manifest, count, folders = Path(sys.argv[1]).resolve(), int(sys.argv[2]), sys.argv[3:]
records = [json.loads(line) for line in manifest.read_text().splitlines()]
Random(0).shuffle(records)
piles, taken = defaultdict(list), Counter()
for record in records:
    if record["kind"] != "unsure":
        folder = Path(record["image"]).parent.name
        taken[video := (folder, record["video"], record["has_text"])] += 1
        entry = record | {"image": str(manifest.parent / record["image"]), "source": folder}
        piles[folder, record["has_text"]].append((taken[video], len(taken), json.dumps(entry)))
pairs = [zip(sorted(piles[folder, True]), sorted(piles[folder, False]), strict=False) for folder in folders]
in_turn = filter(None, chain(*zip_longest(*pairs)))
for pair in islice(sorted(in_turn, key=lambda pair: max(pair[0][0], pair[1][0])), count // 2):
    print(*(line for _, _, line in pair), sep="\n")
