"""What a lens adds to a picture. None of it is in the eye, so none may be taken for a lesion."""

import torch
from torch import Tensor

from .sampling import bell, chance, sometimes, spots, uniform


def add_dirt(pixels: Tensor) -> Tensor:
    pixels = sometimes(0.2, dust, pixels)
    pixels = sometimes(0.3, specks, pixels)
    return sometimes(0.15, reflection, pixels)


def dust(pixels: Tensor) -> Tensor:
    """A few soft colourless spots, out of focus."""
    axis = torch.linspace(0, 1, pixels.shape[-1], device=pixels.device)
    radius = uniform(pixels, 0.006, 0.022, 3)
    across, down = (bell(axis - uniform(pixels, 0.2, 0.8, 3), radius) for _ in range(2))
    depth = uniform(pixels, -0.08, 0.1, 3)
    return pixels + (depth * down).permute(0, 2, 3, 1) @ across.transpose(1, 2)


def specks(pixels: Tensor) -> Tensor:
    """Up to dozens of sharp specks of dirt, most of them as small as a microaneurysm."""
    small = spots(pixels, clusters=90, each=1, radius=(0.001, 0.0028), spread=0)
    large = spots(pixels, clusters=8, each=2, radius=(0.002, 0.006), spread=0.004)
    opacity = (small + large * uniform(pixels, 0, 1)).clamp_(max=1)
    # Dirt dims each channel by the same share, so the retina's red loses most. Blood spares red.
    red, blue = uniform(pixels, 1.3, 2.3), uniform(pixels, 0.1, 0.8)
    shadow = torch.cat([red, torch.ones_like(red), blue], 1) * uniform(pixels, 0.025, 0.12)
    return pixels - opacity * shadow


def reflection(pixels: Tensor) -> Tensor:
    """The flash's pale image, mostly near the axis: a patch, or a ring."""
    axis = torch.linspace(-0.5, 0.5, pixels.shape[-1], device=pixels.device)
    stray = torch.where(chance(pixels, 0.3), 0.35, 0.07)
    across, down = (axis - stray * uniform(pixels, -1, 1) for _ in range(2))
    distance = torch.hypot(across, down.transpose(2, 3))
    ring = chance(pixels, 0.35) * uniform(pixels, 0.015, 0.09)
    width = uniform(pixels, 0.07, 0.19) ** 2
    # Flattening takes a patch's mean out of its surroundings.
    wide = (width**2 + 0.04**2).sqrt()
    glow = bell(distance - ring, width) - (width / wide) ** 2 * bell(distance - ring, wide)
    return pixels + glow * uniform(pixels, 0.05, 0.25) * uniform(pixels, 0.7, 1.2, 3)
