"""Keeps the clips that have no overlaid text, with Ray Data. Every node needs vidtext and ray[data].

ray job submit --address http://HEAD:8265 --working-dir pipelines -- python ray_data.py s3://clips/ s3://kept/
"""

import sys

import numpy as np
import ray

import vidtext


class Scanner:
    def __init__(self, scorer) -> None:
        self.scorer = scorer

    def __call__(self, batch: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        return {"path": batch["path"], "is_clean": np.array([self.is_clean(video) for video in batch["bytes"]])}

    def is_clean(self, video: bytes) -> bool:
        """What cannot be read, or not all of it, is not known to be clean."""
        try:
            result = vidtext.scan(video, scorer=self.scorer, threads=1)
        except vidtext.SourceError:
            return False
        return result.status == "complete" and result.summary.time_with_overlaid_text == 0


if __name__ == "__main__":
    source, out = sys.argv[1:]
    clips = ray.data.read_binary_files(source, include_paths=True)
    scanned = clips.map_batches(Scanner, fn_constructor_args=[vidtext.open_scorer(device="cpu")], batch_size=8)
    scanned.filter(lambda row: row["is_clean"]).select_columns(["path"]).write_parquet(out)
