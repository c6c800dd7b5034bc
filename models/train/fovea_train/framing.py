"""Reframes pictures as another camera or hand would, and keeps their labels true."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from .draws import chance, factor, uniform

# Their signs may lie anywhere, so a close-up can lose them.
LESIONS = ("dr", "referable_dr", "severe_dr", "proliferative_dr", "amd", "other")


def reframe(
    pictures: Tensor, labels: dict[str, Tensor], discs: Tensor, size: int
) -> tuple[Tensor, dict[str, Tensor]]:
    """Takes N x 4 x H x W with the mask last, and discs as shares of the side, NaN if unknown."""
    disc_x, disc_y = (2 * discs - 1).T[..., None, None, None]
    has_disc = ~disc_x.isnan()
    disc_x, disc_y = disc_x.nan_to_num(), disc_y.nan_to_num()

    # Most views are the whole field; some aim at the disc, and some away from it.
    aim = uniform(pictures, 0, 1)
    toward, away = has_disc & (aim < 0.17), has_disc & (aim > 0.95)
    close = toward | away
    # The device's close look at the disc has a reach of 0.5 and a pull of 1.
    reach = torch.where(away, uniform(pictures, 0.55, 0.8), uniform(pictures, 0.87, 1.08))
    reach = torch.where(toward, uniform(pictures, 0.4, 0.75), reach)
    pull = toward * uniform(pictures, 0.6, 1.1) - away * uniform(pictures, 0.3, 0.7)
    centre_x = pull * disc_x + uniform(pictures, -0.05, 0.05)
    centre_y = pull * disc_y + uniform(pictures, -0.05, 0.05)

    spun, mirrored = chance(pictures, 0.25), chance(pictures, 0.5)
    angle = uniform(pictures, -1, 1) * torch.where(spun, math.pi, math.radians(20))
    squash = factor(pictures, 1.08)
    across = reach * squash * torch.where(mirrored, -1, 1)
    down = reach / squash * torch.where(chance(pictures, 0.3), -1, 1)
    cos, sin = angle.cos(), angle.sin()

    axis = (2 * torch.arange(size, device=pictures.device) + 1) / size - 1
    x, y = axis.view(1, 1, 1, -1), axis.view(1, 1, -1, 1)
    source_x = centre_x + cos * across * x - sin * down * y
    source_y = centre_y + sin * across * x + cos * down * y
    grid = torch.stack([source_x[:, 0], source_y[:, 0]], -1)
    moved = functional.grid_sample(pictures, grid, align_corners=False)

    # A new field stop: round for a close-up, and often clipped by the sensor.
    radius = torch.where(close | chance(pictures, 0.5), uniform(pictures, 0.95, 1.02), 1.5)
    height = torch.where(chance(pictures, 0.3), uniform(pictures, 0.74, 1.0), 1.0)
    inside = (x * x + y * y < radius * radius) & (y.abs() < height)
    moved[:, 3:] *= inside

    seen_x = (cos * (disc_x - centre_x) + sin * (disc_y - centre_y)) / across
    seen_y = (cos * (disc_y - centre_y) - sin * (disc_x - centre_x)) / down
    rim = torch.minimum(radius.clamp(max=1) - torch.hypot(seen_x, seen_y), height - seen_y.abs())
    # In disc radii, which are about 0.14 of a field's.
    depth = rim * reach / 0.14
    shown, hidden = has_disc & (depth > 0.4), has_disc & (depth < -0.8)

    def forget(name: str, where: Tensor) -> None:
        if name in labels:
            labels[name] = labels[name].masked_fill(where.flatten(), math.nan)

    labels = dict(labels)
    for name in LESIONS:
        if name in labels:
            forget(name, close.flatten() & (labels[name] > 0))
    if "right_eye" in labels:
        labels["right_eye"] = (labels["right_eye"] - mirrored.flatten().float()).abs()
    if "disc" in labels:
        labels["disc"] = labels["disc"].masked_fill(shown.flatten(), 1)
        labels["disc"] = labels["disc"].masked_fill(hidden.flatten(), 0)
    forget("right_eye", spun | away)
    forget("glaucoma", has_disc & ~shown)
    forget("unclear", close)
    return moved, labels
