"""From a batch's indices to its loss."""

from typing import cast

import torch
from torch import Tensor, nn

from .augmentation import Augmented, augment
from .framing import LANDMARKS
from .job import Job
from .losses import feature_loss, label_loss, lesion_loss, place_loss, teacher_loss
from .network import Network, on_device
from .pictures import Pictures
from .precision import has_bfloat16

PICTURES_IN_CACHE = 2
PLACE_WEIGHT = 0.1


class Objective:
    def __init__(self, job: Job, network: Network, pictures: Pictures) -> None:
        self.job, self.pictures = job, pictures
        self.device = device = pictures.pixels.device
        self.weights = torch.tensor([*job.outputs.values()], device=device)
        self.is_halved = has_bfloat16(device)
        if self.is_halved and device.type == "cpu":
            keep_strided_depthwise_in_float(network)
        is_eager = not job.training.compile
        self.student = torch.compile(network.read, disable=is_eager)
        self.teacher = None
        # Guesses the teacher's features from the student's. It is trained too, but not kept.
        self.translator: nn.Module = nn.Identity()
        if job.teacher:
            teacher = on_device(Network.trained(job.teacher), device)
            self.teacher = torch.compile(teacher.read, disable=is_eager)
            widths = network.head.in_channels, teacher.head.in_channels
            self.translator = nn.Conv2d(*widths, 1, device=device)
            nn.init.zeros_(self.translator.weight)

    def __call__(self, batch: Tensor, size: int) -> Tensor:
        job, training = self.job, self.job.training
        parts = batch.split(PICTURES_IN_CACHE if self.device.type == "cpu" else len(batch))
        augmented = Augmented.join([augment(job, self.pictures, part, size) for part in parts])
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.is_halved):
            logits, maps, features = self.student(augmented.pixels)
            each = label_loss(logits + self.pictures.priors[batch], augmented.labels)
            loss = logits.new_zeros(len(batch))
            if self.teacher:
                targets, _, wanted = self.teacher(augmented.clean)
                each = torch.lerp(each, teacher_loss(logits, targets), training.teacher_share)
                loss += training.feature_weight * feature_loss(self.translator(features), wanted)
        loss += (each * self.weights).sum(1)
        named = dict(zip(job.outputs, maps.unbind(1), strict=True))
        for name, places in zip(LANDMARKS, augmented.places.unbind(1), strict=True):
            if name in named:
                loss += PLACE_WEIGHT * place_loss(named[name], places)
        if training.painted_share:
            loss += lesion_loss(named["dr"][:, None], augmented.painted)
        return loss.mean()


def keep_strided_depthwise_in_float(network: Network) -> None:
    """On a CPU, oneDNN takes thirty times as long over their gradient in bfloat16."""
    for layer in network.modules():
        is_slow = isinstance(layer, nn.Conv2d) and layer.groups > 1 and layer.stride != (1, 1)
        if is_slow and cast(nn.Conv2d, layer).weight.requires_grad:
            layer.forward = torch.autocast("cpu", enabled=False)(layer.forward)  # type: ignore[method-assign]
            layer.register_forward_pre_hook(lambda _, inputs: inputs[0].float())
            layer.register_forward_hook(lambda _, __, output: output.bfloat16())
