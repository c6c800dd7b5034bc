"""A timm backbone with one evidence map for each output."""

from typing import Any, cast

import timm
import torch
from torch import Tensor, nn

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
        pretrained = pretrained and training.weights is not None
        self.backbone = timm.create_model(
            name, pretrained=pretrained, num_classes=0, global_pool="", **options
        )
        self.dropout = nn.Dropout2d(training.dropout)
        self.head = nn.Conv2d(cast(int, self.backbone.num_features), len(job.outputs), 1)
        nn.init.normal_(self.head.weight, std=0.01)
        # Most findings are absent from most photographs.
        self.head.bias = nn.Parameter(torch.full((len(job.outputs),), -2.0))
        self.pooling = training.pooling

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        maps = self.head(self.dropout(self.backbone(pixels)))
        if self.pooling == "mean":
            return maps.mean((2, 3)), maps
        # Near the maximum for one small lesion, and the mean for a sign that is everywhere.
        peak = maps.amax((2, 3), keepdim=True)
        return ((maps - peak).exp().mean((2, 3), keepdim=True).log() + peak).flatten(1), maps

    @classmethod
    def trained(cls, job: Job) -> "Network":
        network = cls(job, pretrained=False)
        network.load_state_dict(torch.load(job.weights_file, map_location="cpu"))
        return network.eval().requires_grad_(False)
