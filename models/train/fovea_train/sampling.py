"""Random numbers for a batch, one set a picture, shaped to broadcast over N x C x H x W."""

from collections.abc import Callable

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


def sometimes(probability: float, change: Callable[[Tensor], Tensor], pixels: Tensor) -> Tensor:
    """Changes some of the pictures in place, and spends nothing on the others."""
    # Counted on the CPU, so that a GPU is never waited for.
    count = int((torch.rand(len(pixels)) < probability).sum())
    if count:
        chosen = torch.rand(len(pixels), device=pixels.device).argsort()[:count]
        pixels[chosen] = change(pixels[chosen])
    return pixels


def bell(distance: Tensor, width: Tensor) -> Tensor:
    # The floor keeps the tails from becoming subnormal, which a CPU is slow at.
    return (-((distance / width) ** 2) / 2).clamp(min=-20).exp()


def spots(
    like: Tensor, clusters: int, each: int, radius: tuple[float, float], spread: float
) -> Tensor:
    """The opacity of one to `clusters` groups of round spots. Lengths are shares of the side."""
    count = clusters * each
    axis = torch.linspace(0, 1, like.shape[-1], device=like.device)
    width = uniform(like, *radius, count)

    def profile() -> Tensor:
        centre = uniform(like, 0.18, 0.82, clusters).repeat_interleave(each, 1)
        centre = centre + spread * torch.randn_like(centre)
        return bell(axis - centre, width)

    cluster = torch.arange(count, device=like.device).view(1, -1, 1, 1) // each
    strength = uniform(like, 0.7, 1.4, count) * (cluster <= clusters * uniform(like, 0, 1) ** 2)
    return (strength * profile()).permute(0, 2, 3, 1) @ profile().transpose(1, 2)
