import numpy as np
import pytest
import torch
from torch.nn import functional as F

from vidtext.core.records.blocks import GRIDS, reduce_blocks
from vidtext.networks.mspnet import MSPNet, pool_blocks


@pytest.mark.parametrize("shape", [(45, 80), (13, 17), (7, 7), (2, 5), (1, 1)])
def test_the_partition_is_adaptive_max_pooling(shape):
    features = torch.randn(2, 3, *shape, generator=torch.Generator().manual_seed(0))
    expected = torch.cat([F.adaptive_max_pool2d(features, grid).flatten(2) for grid in GRIDS], 2)
    assert torch.equal(pool_blocks(features.permute(0, 2, 3, 1)), expected.transpose(1, 2))
    assert np.array_equal(reduce_blocks(features[0, 0].numpy(), np.max), expected[0, 0])


@pytest.mark.parametrize("arch", ["slim", "teacher"])
def test_output_shapes(arch):
    logits = MSPNet(arch)(torch.zeros(2, 72, 104, 3, dtype=torch.uint8))
    assert [tuple(output.shape) for output in logits] == [(2, 84), (2, 18, 26), (2, 9, 13), (2, 9, 13)]
