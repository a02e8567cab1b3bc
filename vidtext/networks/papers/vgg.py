"""VGG-16's 13 convolutions, which MSP-Net and SPP-Net share."""

from itertools import pairwise
from typing import Annotated

import msgspec
from torch import Tensor, nn
from torchvision.models.vgg import cfgs, make_layers

from vidtext.errors import ModelError
from vidtext.networks.papers.classifier import Classifier, keep_variance
from vidtext.networks.papers.method import Count, Settings, SidePx

IMAGENET_WEIGHTS = "vgg16.tv_in1k"
STAGE_ENDS = (0, 4, 9, 16, 23, 30)  # in torchvision's layers; a pooling opens the next stage, so none follows the last


class VggSettings(Settings, frozen=True):
    size_px: SidePx = 500
    hidden_units: Count = 4096
    pretrained: bool = True
    frozen_stages: Annotated[int, msgspec.Meta(ge=0, le=5)] = 0


class VggClassifier[V: VggSettings](Classifier[V]):
    def __init__(self, settings: V) -> None:
        super().__init__(settings)
        self.features: nn.Sequential = make_layers(cfgs["D"])[: STAGE_ENDS[-1]]
        keep_variance(self.features)
        self.features[: STAGE_ENDS[settings.frozen_stages]].requires_grad_(False)

    def load_pretrained(self) -> None:
        if not self.settings.pretrained:
            return
        import timm

        try:
            state = timm.create_model(IMAGENET_WEIGHTS, pretrained=True).get_submodule("features").state_dict()
        except (OSError, RuntimeError) as error:
            raise ModelError(f"timm/{IMAGENET_WEIGHTS} cannot be downloaded from Hugging Face") from error
        self.features.load_state_dict(state)

    def stages(self, inputs: Tensor) -> dict[int, Tensor]:
        """Each stage's maps, by its number from 1 to 5."""
        return {n: (inputs := self.features[a:b](inputs)) for n, (a, b) in enumerate(pairwise(STAGE_ENDS), 1)}
