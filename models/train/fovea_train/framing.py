"""Reframes pictures as another camera or hand would, and keeps their labels true."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from .sampling import chance, factor, uniform

# Their signs may lie anywhere, so a close-up can lose them.
LESIONS = ("dr", "referable_dr", "severe_dr", "proliferative_dr", "amd", "other")
# Each is shown if the field holds a ring of the first radius around it, and hidden if it holds
# under the given share of a ring of the second. A field's radius is 1, and a disc's about 0.14.
LANDMARKS = {"disc": (0.06, 0.11, 0.01), "macula": (0.18, 0.06, 0.8)}


def reframe(
    pictures: Tensor, labels: dict[str, Tensor], places: Tensor, size: int
) -> tuple[Tensor, dict[str, Tensor], Tensor]:
    """Takes N x 4 x H x W with the mask last, and the N x 2 x 2 `places` of the disc and fovea.

    Places are shares of the side, or NaN if unknown. It gives those of what is now shown.
    """
    # As complex numbers, with the field's middle at 0.
    points = torch.view_as_complex(2 * places - 1)[..., None, None]
    centre, reach, close = aim(pictures, points[:, :1], points[:, 1:])

    spun, mirrored = chance(pictures, 0.25), chance(pictures, 0.5)
    angle = uniform(pictures, -1, 1) * torch.where(spun, math.pi, math.radians(20))
    turn = torch.polar(torch.ones_like(angle), angle)
    squash = factor(pictures, 1.08)
    across = reach * squash * torch.where(mirrored, -1, 1)
    down = reach / squash * torch.where(chance(pictures, 0.3), -1, 1)

    axis = (2 * torch.arange(size, device=pictures.device) + 1) / size - 1
    x, y = axis.view(1, 1, 1, -1), axis.view(1, 1, -1, 1)
    source = (centre + turn * across * x) + 1j * turn * down * y
    moved = sample(pictures, source[:, 0])

    # A new field stop: round for a close-up, and often clipped by the sensor.
    radius = torch.where(close | chance(pictures, 0.5), uniform(pictures, 0.95, 1.02), 1.5)
    height = torch.where(chance(pictures, 0.3), uniform(pictures, 0.74, 1.0), 1.0)
    moved[:, 3:] *= (x * x + y * y < radius * radius) & (y.abs() < height)

    def seen(point: Tensor) -> Tensor:
        offset = (point - centre) * turn.conj()
        return torch.complex(offset.real / across, offset.imag / down)

    def share_in_field(point: Tensor, ring: float) -> Tensor:
        angles = torch.arange(8, device=pictures.device) * math.tau / 8
        around = point.nan_to_num() + ring * (1j * angles).exp()
        return (sample(moved[:, 3:], seen(around)[:, 0]) > 0.5).float().mean((1, 2, 3))

    labels, places = dict(labels), (torch.view_as_real(seen(points)[..., 0, 0]) + 1) / 2
    shown, lost = {}, {}
    for index, (name, (outer, inner, least)) in enumerate(LANDMARKS.items()):
        point = points[:, index : index + 1]
        is_known = ~point.isnan().flatten()
        shown[name] = is_known & (share_in_field(point, outer) == 1)
        lost[name] = is_known & ~shown[name]
        places[:, index].masked_fill_(~shown[name][:, None], math.nan)
        if name in labels:
            is_hidden = is_known & (share_in_field(point, inner) < least)
            in_doubt = lost[name] & (labels[name] != 0)
            labels[name] = labels[name].masked_fill(in_doubt, math.nan).masked_fill(is_hidden, 0)

    def forget(name: str, where: Tensor, *, only_if_present: bool = False) -> None:
        if name in labels:
            where = where.flatten() & (labels[name] == 1) if only_if_present else where.flatten()
            labels[name] = labels[name].masked_fill(where, math.nan)

    # A disc that the search found is readable; whether a macula is, the labels say.
    if "disc" in labels:
        labels["disc"] = labels["disc"].masked_fill(shown["disc"], 1)
    if "right_eye" in labels:
        labels["right_eye"] = (labels["right_eye"] - mirrored.flatten().float()).abs()
    for name in (*LESIONS, "unclear"):
        forget(name, close, only_if_present=True)
    forget("right_eye", spun.flatten() | lost["disc"])
    forget("glaucoma", lost["disc"])
    return moved, labels, places


def aim(like: Tensor, disc: Tensor, fovea: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Each view's centre and half-width, and whether it is less than the whole field."""
    kind = uniform(like, 0, 1)
    toward = ~disc.isnan() & (kind < 0.16)
    astray = ~fovea.isnan() & (kind >= 0.16) & (kind < 0.23)
    away = ~disc.isnan() & (kind > 0.96)
    disc, fovea = disc.nan_to_num(), fovea.nan_to_num()
    # The device's close look at the disc has a reach of 0.5 and a pull of 1.
    reach = torch.where(away | astray, uniform(like, 0.55, 0.9), uniform(like, 0.85, 1.08))
    reach = torch.where(toward, uniform(like, 0.4, 0.7), reach)
    pull = toward * uniform(like, 0.6, 1.1) - away * uniform(like, 0.3, 0.7)
    # A patient who looks elsewhere puts the fovea near the rim or beyond it.
    gaze = (disc - fovea).sgn() * (1j * math.pi * uniform(like, -0.8, 0.8) ** 3).exp()
    centre = torch.where(astray, fovea + gaze * reach * uniform(like, 0.65, 1.25), pull * disc)
    jitter = torch.complex(uniform(like, -0.05, 0.05), uniform(like, -0.05, 0.05))
    return centre + jitter, reach, toward | astray | away


def sample(pictures: Tensor, points: Tensor) -> Tensor:
    return functional.grid_sample(pictures, torch.view_as_real(points), align_corners=False)
