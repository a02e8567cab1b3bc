"""The methods of the two papers that vidtext comes from, and their baselines, by the names that `--arch` takes."""

from typing import Any

from vidtext.networks.papers.boosted import BoostedLLC
from vidtext.networks.papers.cnn import CNN
from vidtext.networks.papers.cnn_coding import CNNCoding
from vidtext.networks.papers.llc import DenseLLC
from vidtext.networks.papers.method import Method
from vidtext.networks.papers.mspnet import PaperMSPNet
from vidtext.networks.papers.sppnet import SPPNet

METHODS: dict[str, type[Method[Any]]] = {
    "mspnet-vgg16": PaperMSPNet,
    "cnn-coding": CNNCoding,
    "spp-net": SPPNet,
    "cnn": CNN,
    "llc": DenseLLC,
    "mser-adaboost-llc": BoostedLLC,
}
