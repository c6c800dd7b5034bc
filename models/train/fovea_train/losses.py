"""What a network's answers cost."""

import torch
from torch import Tensor
from torch.nn import functional

# The teacher's doubts carry more than its teacher_logits, so both sides are softened.
TEMPERATURE = 2.0
# Pooling dilutes a cell of the map, so a lesion must score this much to count for the picture.
LESION_LOGIT = 3.0
# Where in a cell the device takes a network to look, when it aims its close look.
WITHIN_CELL = 0.25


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


def place_loss(maps: Tensor, places: Tensor) -> Tensor:
    """How far the softmax of each N x h x w map is from its landmark, if that is known."""
    side = maps.shape[-1]
    cells = torch.arange(side, device=maps.device) + WITHIN_CELL
    across, down = (1 - (side * places[..., None] - cells).abs()).clamp(min=0).unbind(1)
    target = (down[:, :, None] * across[:, None]).nan_to_num()
    return -(target.flatten(1) * maps.flatten(1).log_softmax(1)).sum(1)


def teacher_loss(logits: Tensor, teacher_logits: Tensor) -> Tensor:
    """The loss of each logit against the teacher's, which also fills in the unknown labels."""
    targets = (teacher_logits / TEMPERATURE).sigmoid()
    return TEMPERATURE**2 * label_loss(logits / TEMPERATURE, targets)


def feature_loss(guess: Tensor, teacher_features: Tensor) -> Tensor:
    """The share of the teacher's features' variance that each picture's guess leaves."""
    wanted = functional.adaptive_avg_pool2d(teacher_features.float(), guess.shape[-1])
    wanted = functional.batch_norm(wanted, None, None, training=True)
    return (guess.float() - wanted).square().mean((1, 2, 3))
