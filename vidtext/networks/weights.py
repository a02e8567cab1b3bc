"""Between a network and the float weights of a model file."""

import msgspec
import torch
from torch import nn

from vidtext.errors import ModelError
from vidtext.networks.backbones import BACKBONES
from vidtext.networks.letters import Letters
from vidtext.networks.model_file import GRAPH_KEYS, PAPER_ARCHS, ModelFile, Part, Weights
from vidtext.networks.mspnet import MSPNet
from vidtext.networks.verifier import Verifier


def weights_of(network: nn.Module, part: Part = "finder") -> Weights:
    """Kernels in half precision, to halve the file. Batch norm's variances can be too small for that."""
    state = network.state_dict(prefix="" if part == "finder" else f"{part}.")
    return {
        name: (t.half() if t.ndim > 1 and t.is_floating_point() else t).cpu().contiguous().numpy()
        for name, t in state.items()
    }


def load_parts(model: ModelFile) -> dict[Part, nn.Module]:
    parts: dict[Part, nn.Module] = {"finder": load_network(model)}
    if model.info.has_verifier:
        parts["verifier"] = with_weights(Verifier(), model, "verifier")
    if model.info.has_letters:
        parts["letters"] = with_weights(Letters(), model, "letters")
    return parts


def load_network(model: ModelFile) -> nn.Module:
    """The finder, of any architecture. It takes uint8 pictures and gives `Logits`."""
    if model.arch not in PAPER_ARCHS:
        return load_mspnet(model)
    from vidtext.networks.papers import METHODS

    method = METHODS[model.arch]
    try:
        return with_weights(method(msgspec.convert(model.settings, method.settings_type())), model)
    except msgspec.ValidationError as error:
        raise ModelError(f"{model.path}: its settings do not fit the architecture {model.arch!r}: {error}") from error


def load_mspnet(model: ModelFile) -> MSPNet:
    """The slim network or a teacher."""
    if not model.weights:
        raise ModelError(f"{model.path}: an ONNX model runs on the CPU only; CUDA and training need the .safetensors")
    if model.arch in PAPER_ARCHS:
        raise ModelError(f"{model.path}: a model of {model.arch} can neither be fine-tuned nor teach")
    if model.arch not in BACKBONES:
        raise ModelError(f"{model.path}: this version does not know the architecture {model.arch!r}")
    return with_weights(MSPNet(model.arch, not any(name.startswith("overlay.") for name in model.weights)), model)


def with_weights[Network: nn.Module](network: Network, model: ModelFile, part: Part = "finder") -> Network:
    own = {
        name.removeprefix(f"{part}."): torch.tensor(array)
        for name, array in model.weights.items()
        if part_of(name) == part
    }
    try:
        network.load_state_dict(own)
    except RuntimeError as error:
        raise ModelError(f"{model.path}: its weights do not fit the architecture {model.arch!r}") from error
    return network.eval()


def part_of(name: str) -> Part:
    return next((part for part in GRAPH_KEYS if name.startswith(f"{part}.")), "finder")


def on_device[Network: nn.Module](network: Network, device: torch.device) -> Network:
    """Channels last is how pictures arrive, and the fastest layout on both kinds of device."""
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    return network
