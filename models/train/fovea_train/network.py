"""A timm backbone with one evidence map for each output."""

from pathlib import Path
from typing import Any, Self, cast

import timm
import torch
from torch import Tensor, nn

from .files import load_weights, save_weights
from .job import Job


class Network(nn.Module):
    """Takes standardised N x 3 x H x W pixels; gives the logits and their maps."""

    def __init__(self, job: Job, *, pretrained: bool) -> None:
        super().__init__()
        training = job.training
        name = ".".join(filter(None, [job.architecture, training.weights]))
        options: dict[str, Any] = (
            {"drop_path_rate": training.drop_path} if training.drop_path else {}
        )
        if job.architecture.startswith("vit_"):
            options |= {"img_size": job.size, "dynamic_img_size": True, "dynamic_img_pad": True}
        pretrained = pretrained and training.weights is not None
        self.backbone: Any = timm.create_model(
            name, pretrained=pretrained, num_classes=0, global_pool="", **options
        )
        self.dropout = nn.Dropout2d(training.dropout)
        self.head = nn.Conv2d(cast(int, self.backbone.num_features), len(job.outputs), 1)
        nn.init.normal_(self.head.weight, std=0.01)
        # Most findings are absent from most photographs.
        self.head.bias = nn.Parameter(torch.full((len(job.outputs),), -2.0))
        self.pooling = training.pooling

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        return self.read(pixels)[:2]

    def read(self, pixels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The logits, their maps, and the features that those come from."""
        features = self.backbone(pixels)
        if features.ndim == 3:
            # A transformer's tokens: a few for the whole picture, then one for each patch.
            patches = features[:, self.backbone.num_prefix_tokens :]
            rows = self.backbone.patch_embed.dynamic_feat_size(pixels.shape[2:])
            features = patches.unflatten(1, rows).permute(0, 3, 1, 2)
        maps = self.head(self.dropout(features)).float()
        if self.pooling == "mean":
            return maps.mean((2, 3)), maps, features
        # Near the maximum for one small lesion, and the mean for a sign that is everywhere.
        peak = maps.amax((2, 3), keepdim=True)
        logits = (maps - peak).exp().mean((2, 3), keepdim=True).log() + peak
        return logits.flatten(1), maps, features

    @classmethod
    def untrained(cls, job: Job) -> Self:
        """As it is before the job's first step."""
        return cls.stored(job, job.start_from) if job.start_from else cls(job, pretrained=True)

    @classmethod
    def trained(cls, job: Job) -> Self:
        return cls.stored(job, job.weights_file).eval().requires_grad_(False)

    @classmethod
    def stored(cls, job: Job, weights: Path) -> Self:
        network = cls(job, pretrained=False)
        state, about = load_weights(weights)
        if about != describe(job):
            raise ValueError(f"start_from holds {about}, but the recipe asks for {describe(job)}")
        network.load_state_dict(state)
        return network

    def store(self, job: Job) -> None:
        save_weights(self, describe(job), job.weights_file)


def describe(job: Job) -> str:
    """What stored weights are good for. Other outputs of the same number would load in silence."""
    return f"{job.architecture} for {', '.join(job.outputs)}"


def on_device(network: Any, device: torch.device) -> Network:  # noqa: ANN401
    """PyTorch's type hints leave out `memory_format`."""
    return network.to(device, memory_format=torch.channels_last)
