"""Scans clips in a DataLoader's workers: `python samples/data_loader.py samples/*.mp4`."""

import sys

import av
import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

import vidtext


class Clips(Dataset):
    """Each clip's frames as TCHW, with the share of its time that has overlaid text."""

    def __init__(self, paths: list[str]) -> None:
        self.paths, self.scorer = paths, vidtext.open_scorer(device="cpu")

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, number: int) -> tuple[torch.Tensor, float]:
        with av.open(self.paths[number]) as container:
            fps = float(container.streams.video[0].guessed_rate)
            pixels = np.stack([frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)])
        frames = torch.from_numpy(pixels).permute(0, 3, 1, 2)
        summary = vidtext.scan_frames(frames, fps=fps, scorer=self.scorer).summary
        return frames[:16].clone(), summary.time_with_overlaid_text


if __name__ == "__main__":
    for frames, share in DataLoader(Clips(sys.argv[1:]), None, num_workers=1, multiprocessing_context="spawn"):
        print(tuple(frames.shape), share)
