"""The papers' methods against the papers."""

import math

import numpy as np
import pytest
import torch
from torch import nn

from vidtext.core.records.blocks import BLOCKS, GRIDS, Block
from vidtext.networks.papers.cnn_coding import pooled
from vidtext.networks.papers.descriptors import dense_sift, region_descriptors
from vidtext.networks.papers.llc import llc_codes
from vidtext.networks.papers.method import Method, Settings
from vidtext.networks.papers.mspnet import partition
from vidtext.networks.papers.regions import find_regions, region_patches
from vidtext.training.papers.methods import build_method


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def layers(network, kind):
    return [layer for layer in network.modules() if isinstance(layer, kind)]


def shapes(network, kind):
    return [tuple(layer.weight.shape) for layer in layers(network, kind)]


def test_mspnet_has_the_papers_layers():
    with torch.device("meta"):
        network = build_method("mspnet-vgg16", [])
        assert network.fuse(torch.zeros(1, 3, 500, 667)).shape == (1, 640, 124, 164)
        assert network.logits(torch.zeros(1, 360, 640, 3, dtype=torch.uint8)).shape == (1, 84, 2)
    assert [shape[0] for shape in shapes(network, nn.Conv2d)] == [64] * 2 + [128] * 2 + [256] * 3 + [512] * 6
    assert len(layers(network, nn.MaxPool2d)) == 4
    assert shapes(network, nn.ConvTranspose2d) == [(256, 128, 1, 1), (512, 256, 4, 4), (512, 256, 8, 8)]
    assert [layer.stride[0] for layer in layers(network, nn.ConvTranspose2d)] == [1, 2, 4]
    assert shapes(network, nn.Linear) == [(4096, 640 * 36), (4096, 4096), (2, 4096)]
    assert sum(p.numel() for p in network.parameters()) // 10**6 == 136


@pytest.mark.parametrize(
    ("setting", "blocks", "maps"),
    [("stages=5", 84, 256), ("stages=4,5", 84, 512), ("grids=1", 1, 640), ("grids=7,3", 58, 640)],
)
def test_the_ablations(setting, blocks, maps):
    with torch.device("meta"):
        assert build_method("mspnet-vgg16", [setting]).pool(torch.zeros(1, 3, 100, 77)).shape == (1, blocks, maps * 36)


def test_a_stage_that_is_not_used_is_not_trained():
    network = build_method("mspnet-vgg16", ["stages=3", "grids=1", "hidden_units=2", "size_px=32"])
    network.logits(torch.zeros(1, 32, 32, 3, dtype=torch.uint8)).sum().backward()
    assert all(p.requires_grad == (p.grad is not None) for p in network.parameters())


def test_sppnet_and_the_cnn_have_the_papers_layers():
    with torch.device("meta"):
        spp, cnn, coding = (build_method(arch, []) for arch in ("spp-net", "cnn", "cnn-coding"))
        assert coding.cnn.features(torch.zeros(1, 3, 32, 32)).shape == (1, 512, 1, 1)
        assert spp.pool(torch.zeros(1, 3, 500, 300)).shape == (1, 1, 512 * (1 + 9 + 25))
    assert len(layers(spp, nn.Conv2d)) == 13 and cnn.input_size((640, 360)) == (224, 224)
    convolutions = [(64, 3, 5, 5), (128, 64, 5, 5), (384, 128, 3, 3), (512, 384, 3, 3)]
    assert shapes(coding, nn.Conv2d) == shapes(cnn, nn.Conv2d) == convolutions
    assert shapes(coding.cnn, nn.Linear) == [(1024, 512), (101, 1024)] and coding.svm.in_features == 101
    assert shapes(cnn, nn.Linear) == [(1024, 512), (2, 1024)]
    assert coding.cnn.class_weights[0] > max(coding.cnn.class_weights[1:])


def naive_partition(maps):
    def part(cells, n, count, axis):
        length = cells.shape[axis]
        return cells.index_select(
            axis, torch.arange(math.floor(n * length / count), math.ceil((n + 1) * length / count))
        )

    vectors = []
    for grid, row, col in BLOCKS:
        block = part(part(maps, row, grid, 1), col, grid, 2)
        bins = [part(part(block, y, 6, 1), x, 6, 2).amax((1, 2)) for y in range(6) for x in range(6)]
        vectors.append(torch.stack(bins, 1).flatten())
    return torch.stack(vectors)


@pytest.mark.parametrize("shape", [(53, 47), (13, 22), (4, 9)])
def test_the_partition_and_its_gradient_match_a_loop(shape):
    maps = torch.randn(2, *shape, dtype=torch.float64, requires_grad=True)
    found, expected = partition(maps[None], GRIDS)[0], naive_partition(maps)
    assert torch.equal(found, expected)
    upstream = torch.randn_like(found)
    torch.testing.assert_close(*(torch.autograd.grad(vectors, maps, upstream) for vectors in (found, expected)))


def test_the_maps_show_the_strongest_block():
    class Fixed(Method):
        grids = (3,)

        def log_odds(self, pictures):
            return torch.tensor([[-5.0] * 5 + [4.0] + [-5.0] * 3])

    blocks, text, log_height, _ = Fixed(Settings(72))(torch.zeros(1, 72, 144, 3))
    assert [BLOCKS[n] for n in np.flatnonzero(blocks[0] > 0)] == [Block(3, 1, 2)]
    assert text.shape == (1, 18, 36) and (text[0, 6:12, 24:] == 4).all() and (text > 0).sum() == 6 * 12
    torch.testing.assert_close(log_height.exp(), torch.full((1, 9, 18), 1 / 3))


def test_only_the_regions_most_like_text_are_pooled():
    probabilities = torch.tensor([[0.9, 0.1, 0]] * 98 + [[0.2, 0.8, 0], [0.4, 0, 0.6]])
    assert pooled(probabilities, 0.02).tolist() == pytest.approx([0.3, 0.4, 0.3])
    assert pooled(probabilities[-3:], 0.02).tolist() == pytest.approx([0.2, 0.8, 0])
    assert pooled(probabilities[:0], 0.02).tolist() == [1, 0, 0]


def test_mser_finds_a_mark_that_grey_does_not_show():
    pixels = np.full((90, 120, 3), (0, 130, 0), np.uint8)
    pixels[20:50, 30:45] = 255, 0, 0  # both are 76 in grey
    (region,) = find_regions(pixels)
    assert region == pytest.approx((30, 20, 45, 50), abs=1)
    assert region_descriptors(region_patches(pixels)).shape == (1, 324 + 59 + 16 + 16)


def test_dense_sift_has_three_sizes_at_each_point():
    descriptors = dense_sift(np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8))
    assert descriptors.shape == (3 * 6 * 8, 128) and len(np.unique(descriptors, axis=0)) == len(descriptors)


def test_llc_rebuilds_a_descriptor_from_its_five_nearest_codewords():
    descriptors, codebook = torch.rand(10, 3), torch.rand(200, 3)
    nearest, weights = llc_codes(descriptors, codebook)
    assert torch.equal(nearest, torch.cdist(descriptors, codebook).argsort()[:, :5])
    torch.testing.assert_close(weights.sum(1), torch.ones(10))
    torch.testing.assert_close((weights[..., None] * codebook[nearest]).sum(1), descriptors, atol=0.01, rtol=0)
