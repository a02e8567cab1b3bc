"""One scorer for the workers of a batch. The CPU plays the GPU."""

import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import vidtext
from tests.clips import FRAMES, frames_of
from vidtext.batch import run
from vidtext.networks.model_file import read_model
from vidtext.scorers import cuda
from vidtext.scorers.cuda import TorchScorer
from vidtext.scorers.sharing import BorrowedScorer, lending

BLACK = np.zeros((64, 64, 3), np.uint8)


@pytest.fixture
def lender(monkeypatch):
    """What a batch takes for the scorer of a sound GPU."""
    worker = TorchScorer(read_model(), "cpu")
    worker.device, worker.batch_size, worker.most_rows = "cuda:0", 4, 8
    monkeypatch.setattr(run, "choose_device", lambda *_: "cuda:0")
    monkeypatch.setattr(cuda, "TorchScorer", lambda *_: worker)
    return worker


def test_the_workers_of_a_batch_run_every_network_in_its_own_process(lender, clip, tmp_path):
    used = set()
    for part, network in lender._networks.items():
        network.register_forward_pre_hook(lambda *_, part=part: used.add(part))
    [row] = vidtext.scan_many(clip, tmp_path, masks=tmp_path, device="cuda")
    result = vidtext.read_result(tmp_path / row.result)
    assert (result.run.device, frames_of(result), used) == ("cuda:0", FRAMES, {"finder", "verifier", "letters"})
    assert not [thread for thread in threading.enumerate() if thread.name == "vidtext-admit"]


def test_a_gpu_that_fails_stops_the_batch_with_the_cause(lender, clip, tmp_path):
    def fail(*_):
        raise RuntimeError("CUDA error: uncorrectable ECC error\nFor debugging")

    lender._networks["finder"].register_forward_pre_hook(fail)
    with pytest.raises(vidtext.ModelError, match=r"^cuda:0 has failed: CUDA error: uncorrectable ECC error$"):
        vidtext.scan_many(clip, tmp_path, device="cuda")


def test_borrowers_share_batches_and_get_their_own_answers(lender):
    pictures, sizes = np.random.default_rng(0).integers(0, 256, (32, 64, 64, 3), np.uint8), []
    alone = [lender.run([pixels])[0].text_map for pixels in pictures]
    lender._networks["finder"].register_forward_pre_hook(lambda _, inputs: sizes.append(len(inputs[0])))
    with lending(lender) as lent, ThreadPoolExecutor(8) as pool:
        together = pool.map(lambda pixels: pickle.loads(pickle.dumps(lent)).run([pixels])[0].text_map, pictures)
        assert np.allclose(list(together), alone, rtol=0.1) and max(sizes) > 1


def test_a_borrower_that_dies_or_lacks_the_key_stops_no_other(lender):
    with lending(lender) as lent:
        with pytest.raises(Exception, match="digest"):
            BorrowedScorer(lent.model, lent.device, 1, lent._address, b"another").run([BLACK])
        (dying := pickle.loads(pickle.dumps(lent))).run([BLACK])
        dying._connection.send(("finder", [BLACK]))
        dying._connection.close()
        assert np.allclose(lent.run([BLACK])[0].blocks, lender.run([BLACK])[0].blocks, atol=1e-4)
