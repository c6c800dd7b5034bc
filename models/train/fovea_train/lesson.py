"""One batch as the network sees it, and its loss."""

import torch
from torch import Tensor
from torch.nn import functional

from .camera import imitate
from .framing import reframe
from .job import Job
from .lesions import paint
from .pictures import Pictures

# The teacher's doubts carry more than its verdicts, so both sides are softened.
TEMPERATURE = 2.0
# Pooling dilutes a cell of the map, so a lesion must score this much to count for the picture.
LESION_LOGIT = 3.0


def augment(job: Job, pictures: Pictures, batch: Tensor, size: int) -> tuple[Tensor, ...]:
    """From prepared bytes to the network's input, the labels that then hold, and any paint."""
    background = pictures.background
    planes = pictures.pixels[batch].permute(0, 3, 1, 2).contiguous() / 255
    # Sampling fills with zeros, so the background is taken off for it.
    planes[:, :3] -= background
    named = dict(zip(job.outputs, pictures.labels[batch].T, strict=True))
    planes, named = reframe(planes, named, pictures.discs[batch], size)
    share = job.training.painted_share
    painted = paint(planes, named, share) if share else torch.zeros_like(planes[:, :1])
    pixels = imitate(planes[:, :3], background, job.training.lighting)
    pixels = (pixels - background).mul_(planes[:, 3:] > 0.5).add_(background)
    pixels = pixels.mul_(255 / job.pixel_std).sub_(job.pixel_mean / job.pixel_std)
    return pixels, torch.stack([*named.values()], 1), painted


def label_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """The loss of each logit; an unknown label costs nothing."""
    loss = functional.binary_cross_entropy_with_logits(
        logits, labels.nan_to_num(), reduction="none"
    )
    return loss * ~labels.isnan()


def lesion_loss(dr_map: Tensor, painted: Tensor) -> Tensor:
    """The loss of each picture's N x 1 x h x w map, over the cells that hold a painted lesion."""
    cells = functional.adaptive_max_pool2d(painted, dr_map.shape[-1])
    missed = functional.softplus(LESION_LOGIT - dr_map) * cells
    return missed.sum((1, 2, 3)) / cells.sum((1, 2, 3)).clamp(min=1)


def teacher_loss(logits: Tensor, teacher_logits: Tensor) -> Tensor:
    """The loss of each logit against the teacher's, which also fills in the unknown labels."""
    targets = (teacher_logits / TEMPERATURE).sigmoid()
    return TEMPERATURE**2 * label_loss(logits / TEMPERATURE, targets)
