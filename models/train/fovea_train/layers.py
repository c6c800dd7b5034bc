"""A classifier from a recipe's list of layers, with Keras's defaults as in the papers."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn


class Backbone(nn.Module):
    """A timm network without its head. Takes levels from 0 to 1."""

    def __init__(self, name: str) -> None:
        import timm  # Takes seconds, and most classifiers have no use for it.

        super().__init__()
        self.network: Any = timm.create_model(name, pretrained=True)
        self.network.reset_classifier(0)
        for key in ("mean", "std"):
            self.register_buffer(key, torch.tensor(self.network.pretrained_cfg[key]).view(3, 1, 1))

    def forward(self, pixels: Tensor) -> Tensor:
        scaled = (pixels - self.get_buffer("mean")) / self.get_buffer("std")
        return self.network.forward_features(scaled)


class Classifier(nn.Module):
    """Takes levels from 0 to 255, channels first, or a row of features.

    Gives the logits, if it has classes, and then what the last layer made.
    """

    def __init__(
        self, layers: Sequence[str], shape: Sequence[int], classes: int, dropout: float
    ) -> None:
        super().__init__()
        self.divisor = 255 if len(shape) > 1 else 1
        self.body = nn.Sequential()
        probe = torch.zeros(1, *shape)
        for words in layers:
            try:
                self.body.append(layer(words, probe, dropout))
                probe = self.body[-1].eval()(probe).detach()
            except (RuntimeError, ValueError) as error:
                raise ValueError(f"cannot add the layer {words!r}: {error}") from error
        if probe.ndim != 2:
            raise ValueError("the layers must end flat: add 'flatten' or 'average'")
        self.head = glorot(nn.Linear(probe.shape[1], classes)) if classes else None

    def forward(self, inputs: Tensor) -> tuple[Tensor, ...]:
        features = self.body(inputs / self.divisor)
        return (self.head(features), features) if self.head else (features,)


def layer(words: str, probe: Tensor, dropout: float) -> nn.Module:
    width = probe.shape[1]
    plain: dict[str, Callable[[], nn.Module]] = {
        "pool": lambda: nn.MaxPool2d(2),
        "norm": lambda: nn.BatchNorm2d(width) if probe.ndim == 4 else nn.BatchNorm1d(width),
        "flatten": nn.Flatten,
        "average": lambda: nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten()),
        "dropout": lambda: nn.Dropout(dropout),
    }
    match words.split():
        case [name] if name in plain:
            return plain[name]()
        case ["conv", filters]:
            return nn.Sequential(glorot(nn.Conv2d(width, int(filters), 3)), nn.ReLU(inplace=True))
        case ["dense", units]:
            return nn.Sequential(glorot(nn.Linear(width, int(units))), nn.ReLU(inplace=True))
        case ["backbone", name]:
            return Backbone(name)
    raise ValueError(f"it is none of conv N, dense N, backbone NAME, {', '.join(plain)}")


def glorot(weighted: nn.Linear | nn.Conv2d) -> nn.Module:
    nn.init.xavier_uniform_(weighted.weight)
    if weighted.bias is not None:
        nn.init.zeros_(weighted.bias)
    return weighted
