"""What a batch's worker keeps from one video to the next."""

import os
import time

from loky import process_executor

from vidtext.batch.workers import LocalWorker


def hold_memory():
    """More than a 1080p scan does, and for long enough that loky looks."""
    globals()["held"] = b"x" * 2**29
    time.sleep(1.1 * process_executor._MEMORY_LEAK_CHECK_DELAY)
    return os.getpid()


def test_a_worker_is_not_replaced_for_the_memory_that_scans_take():
    worker = LocalWorker(None)
    try:
        worker.ready().result()
        assert worker._submit(hold_memory).result() == worker._submit(os.getpid).result()
    finally:
        worker.kill()
