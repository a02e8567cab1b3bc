"""CNN Coding's network. On a whole image and with two classes, it is also the CNN baseline."""

from torch import Tensor, nn

from vidtext.core.records.frames import Size
from vidtext.networks.papers.classifier import Classifier, fully_connected, keep_variance
from vidtext.networks.papers.method import Settings, SidePx

CONVOLUTIONS = (3, 64, 5, 2), (64, 128, 5, 2), (128, 384, 3, 1), (384, 512, 3, 0)  # inputs, outputs, kernel, padding
HIDDEN_UNITS = 1024


class CnnSettings(Settings, frozen=True):
    size_px: SidePx = 224


class CNN(Classifier[CnnSettings]):
    settings: CnnSettings

    def __init__(self, settings: CnnSettings, class_weights: tuple[float, ...] = (1, 1)) -> None:
        super().__init__(settings)
        self.class_weights = class_weights
        self.features = nn.Sequential()
        for inputs, outputs, kernel, padding in CONVOLUTIONS:
            self.features.extend([nn.Conv2d(inputs, outputs, kernel, padding=padding), nn.ReLU(), nn.MaxPool2d(2)])
        keep_variance(self.features)
        self.head = fully_connected(CONVOLUTIONS[-1][1], HIDDEN_UNITS, len(class_weights))

    def input_size(self, size: Size) -> Size:
        return self.settings.size_px, self.settings.size_px

    def pool(self, inputs: Tensor) -> Tensor:
        """A region of 32x32 pixels is down to one cell by now."""
        maps: Tensor = self.features(inputs)
        return maps.amax((2, 3))[:, None]
