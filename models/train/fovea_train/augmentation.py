"""One batch as the networks see it."""

import math
from typing import NamedTuple, Self

import torch
from torch import Tensor

from .camera import imitate, record
from .framing import reframe
from .job import Job
from .lens import add_dirt
from .lesions import paint
from .pictures import Pictures
from .sampling import chance, smooth_field


class Augmented(NamedTuple):
    """The network's input, and what holds of it. What is unknown is NaN."""

    pixels: Tensor
    # The same view without dirt or noise, for the teacher: its student learns to see past them.
    clean: Tensor
    labels: Tensor
    places: Tensor
    painted: Tensor

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        return parts[0] if len(parts) == 1 else cls(*map(torch.cat, zip(*parts, strict=True)))


def augment(job: Job, pictures: Pictures, batch: Tensor, size: int) -> Augmented:
    background, training = pictures.background, job.training
    planes = pictures.pixels[batch].permute(0, 3, 1, 2).contiguous() / 255
    # Sampling fills with zeros, so the background is taken off for it.
    planes[:, :3] -= background
    named = dict(zip(job.outputs, pictures.labels[batch].T, strict=True))
    planes, named, places = reframe(planes, named, pictures.places[batch], size)
    share = training.painted_share
    painted = paint(planes, named, share) if share else planes.new_zeros(len(batch), 1, 1, 1)
    labels = torch.stack([*named.values()], 1)
    if training.spliced_share:
        is_spliced = splice(planes, training.spliced_share)
        labels.masked_fill_(is_spliced[..., 0, 0], math.nan)
        places.masked_fill_(is_spliced[..., 0], math.nan)
        painted.masked_fill_(is_spliced, 0)
    gain = (planes[:, 3:] > 0.5) * (255 / job.pixel_std)
    outside = (255 * background - job.pixel_mean) / job.pixel_std

    def as_input(pixels: Tensor) -> Tensor:
        standardised = (pixels - background).mul_(gain).add_(outside)
        return standardised.contiguous(memory_format=torch.channels_last)

    pixels = imitate(planes[:, :3], background, training.lighting)
    clean = as_input(pixels) if job.teacher else pixels[:, :0]
    return Augmented(as_input(record(add_dirt(pixels))), clean, labels, places, painted)


def splice(planes: Tensor, share: float) -> Tensor:
    """Gives some pictures patches of their neighbour's retina, and says which.

    A teacher has learnt its photographs' labels, but must think about these: many keep only
    a few of an eye's lesions, and so lie near the line that its student has to learn.
    """
    chosen = chance(planes, share)
    other = planes.roll(1, 0)
    patches = (8 * smooth_field(planes, 4)).clamp_(0, 1) * chosen * other[:, 3:]
    planes[:, :3].lerp_(other[:, :3], patches)
    return chosen
