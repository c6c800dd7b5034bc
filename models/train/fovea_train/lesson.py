"""One batch as the network sees it, and its loss."""

import torch
from torch import Tensor
from torch.nn import functional

from .camera import imitate
from .framing import reframe
from .job import Job

# The teacher's doubts carry more than its verdicts, so both sides are softened.
TEMPERATURE = 2.0


def augment(
    job: Job, pictures: Tensor, labels: Tensor, discs: Tensor, background: Tensor
) -> tuple[Tensor, Tensor]:
    """From prepared bytes to the network's input, with the labels that then hold."""
    pictures = pictures.permute(0, 3, 1, 2) / 255
    # Sampling fills with zeros, so the background is taken off for it.
    pictures = torch.cat([pictures[:, :3] - background, pictures[:, 3:]], 1)
    pictures, named = reframe(pictures, dict(zip(job.outputs, labels.T, strict=True)), discs)
    pixels = imitate(pictures[:, :3] + background, background, job.training.lighting)
    pixels = torch.where(pictures[:, 3:] > 0.5, pixels, background)
    pixels = (255 * pixels - job.pixel_mean) / job.pixel_std
    return pixels.contiguous(memory_format=torch.channels_last), torch.stack([*named.values()], 1)


def label_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """The loss of each logit; an unknown label costs nothing."""
    loss = functional.binary_cross_entropy_with_logits(
        logits, labels.nan_to_num(), reduction="none"
    )
    return loss * ~labels.isnan()


def teacher_loss(logits: Tensor, teacher_logits: Tensor) -> Tensor:
    """The loss of each logit against the teacher's, which also fills in the unknown labels."""
    targets = (teacher_logits / TEMPERATURE).sigmoid()
    return TEMPERATURE**2 * label_loss(logits / TEMPERATURE, targets)
