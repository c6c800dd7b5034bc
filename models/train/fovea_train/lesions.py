"""Paints the early signs of diabetic retinopathy into flattened pictures of eyes without it.

A photograph's label says little about a few of its pixels. Here one eye is seen with and without
them, so its camera cannot explain the label, and the network can be told where they are.
"""

import math

import torch
from torch import Tensor

from .sampling import chance, spots, uniform

# An exudate is bright, and short of blue.
EXUDATE = (1.0, 1.0, 0.45)
VISIBLE_OPACITY = 0.5


def paint(planes: Tensor, labels: dict[str, Tensor], share: float) -> Tensor:
    """Changes N x 4 x H x W (less the background, with the mask last) and its labels in place.

    Gives N x 1 x H x W, which is 1 where there is now blood.
    """
    painted = torch.zeros_like(planes[:, :1])
    chosen = (labels["dr"] == 0) & chance(planes, share).flatten()
    if not chosen.any():
        return painted

    pixels, field = planes[chosen].split(3, 1)
    blood = vessel_colour(pixels, field)
    dots = spots(pixels, clusters=8, each=1, radius=(0.002, 0.004), spread=0)
    blots = spots(pixels, clusters=5, each=3, radius=(0.0025, 0.008), spread=0.005)
    flecks = spots(pixels, clusters=3, each=7, radius=(0.0015, 0.004), spread=0.025)
    is_referable = chance(pixels, 0.6)
    red = (dots + is_referable * blots).clamp_(max=1) * field
    yellow = (is_referable * chance(pixels, 0.4) * flecks).clamp_(max=1) * field
    exudate = -blood[:, 1:2] * uniform(pixels, 0.9, 1.8) * tint(pixels, EXUDATE)
    planes[chosen, :3] = pixels.lerp(blood, red).lerp(exudate, yellow)
    painted[chosen] = (red > VISIBLE_OPACITY).to(painted.dtype)

    # Dots alone are mild, but too like small blots to teach that they are not referable.
    is_shown = painted[chosen].any(dim=(1, 2, 3))
    for name, holds in (("dr", is_shown), ("referable_dr", is_shown & is_referable.flatten())):
        if name in labels:
            labels[name][chosen] = torch.where(holds, 1, math.nan)
    return painted


def tint(like: Tensor, colour: tuple[float, float, float]) -> Tensor:
    return like.new_tensor(colour).view(3, 1, 1)


def vessel_colour(pixels: Tensor, field: Tensor) -> Tensor:
    """The mean of the darkest greens, away from the rim: blood, as this camera shows it."""
    margin = pixels.shape[-1] // 5
    middle = (pixels * field)[..., margin:-margin:2, margin:-margin:2].flatten(2)
    darkest = middle[:, 1:2].topk(middle.shape[-1] // 50, largest=False).indices
    return middle.gather(2, darkest.expand(-1, 3, -1)).mean(2)[..., None, None]
