"""Between a network and the float weights of a model file."""

import torch

from vidtext.errors import ModelError
from vidtext.networks.backbones import BACKBONES
from vidtext.networks.mspnet import MSPNet
from vidtext.scorers.model_file import ModelFile, Weights


def weights_of(network: MSPNet) -> Weights:
    """Kernels in half precision, to halve the file. Batch norm's variances can be too small for that."""
    state = network.state_dict()
    return {name: (t.half() if t.ndim > 1 else t).cpu().contiguous().numpy() for name, t in state.items()}


def load_network(model: ModelFile) -> MSPNet:
    if not model.weights:
        raise ModelError(f"{model.path}: an ONNX model runs on the CPU only; CUDA and training need the .safetensors")
    if model.arch not in BACKBONES:
        raise ModelError(f"{model.path}: this version does not know the architecture {model.arch!r}")
    network = MSPNet(model.arch)
    try:
        network.load_state_dict({name: torch.tensor(array) for name, array in model.weights.items()})
    except RuntimeError as error:
        raise ModelError(f"{model.path}: its weights do not fit the architecture {model.arch!r}") from error
    return network.eval()


def on_device(network: MSPNet, device: torch.device) -> MSPNet:
    """Channels last is how pictures arrive, and the fastest layout on both kinds of device."""
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    return network
