"""Random numbers for a batch, one set a picture, shaped to broadcast over N x C x H x W."""

import torch
from torch import Tensor
from torch.nn import functional


def uniform(like: Tensor, low: float, high: float, channels: int = 1) -> Tensor:
    return low + (high - low) * torch.rand(len(like), channels, 1, 1, device=like.device)


def factor(like: Tensor, most: float, channels: int = 1) -> Tensor:
    """As likely to divide by up to `most` as to multiply."""
    return most ** uniform(like, -1, 1, channels)


def chance(like: Tensor, probability: float) -> Tensor:
    return uniform(like, 0, 1) < probability


def smooth_field(like: Tensor, cells: int, channels: int = 1) -> Tensor:
    """Values from -1 to 1 that vary slowly across the picture."""
    coarse = 2 * torch.rand(len(like), channels, cells, cells, device=like.device) - 1
    return functional.interpolate(coarse, like.shape[2:], mode="bilinear", align_corners=True)
