"""Changes a picture's colour, light, sharpness and noise as another camera would.

None of it is strong enough to hide a finding, so the labels stay as they are.
"""

import math

import torch
from torch import Tensor
from torch.nn import functional

from .draws import chance, factor, smooth_field, uniform


def imitate(pixels: Tensor, background: Tensor, lighting: float) -> Tensor:
    """Takes and gives N x 3 x H x W from 0 to 1.

    `background` is the level outside the field: black, or grey where preprocessing has already
    removed the lighting. `lighting` scales the changes that such preprocessing would undo.
    """
    signal = sharpness(pixels - background)
    signal = colour(signal) * (1 + uniform(pixels, 0, 0.35) * smooth_field(pixels, 4))
    pixels = light((signal + background).clamp(1e-4, 1), lighting)
    pixels = pixels + dust(pixels) + uniform(pixels, 0, 0.15) ** 2 * torch.randn_like(pixels)
    return torch.where(chance(pixels, 0.3), compress(pixels), pixels).clamp(0, 1)


def sharpness(pixels: Tensor) -> Tensor:
    """From a soft 512-pixel file to a reduced 12-megapixel one, with weak or strong contrast."""
    fine = box_blur(pixels, 3)
    coarse = box_blur(fine, 5)
    broad = functional.avg_pool2d(pixels, 16)
    broad = functional.interpolate(broad, pixels.shape[2:], mode="bilinear")
    crispness = uniform(pixels, -0.2, 2.6).clamp(min=0)
    middle = (0.55 + 0.45 * crispness).clamp(max=1.3)
    detail = crispness * (pixels - fine) + middle * (fine - coarse) + (coarse - broad)
    return broad + factor(pixels, 1.3) * detail


def box_blur(pixels: Tensor, width: int) -> Tensor:
    return functional.avg_pool2d(pixels, width, 1, width // 2)


def colour(pixels: Tensor) -> Tensor:
    grey = pixels.mean(1, keepdim=True)
    pixels = grey + factor(pixels, 1.4) * (pixels - grey)
    pixels = pixels + uniform(pixels, -0.08, 0.08, 3) * pixels.roll(1, 1)
    # Some cameras record almost no blue.
    is_blue = (torch.arange(3, device=pixels.device) == 2).view(1, 3, 1, 1)
    fade = 1 - (is_blue & chance(pixels, 0.25)) * uniform(pixels, 0, 1)
    return pixels * fade * factor(pixels, 1.2, 3) * factor(pixels, 1.25)


def light(pixels: Tensor, strength: float) -> Tensor:
    """Another tone curve, then coloured haze or glare from one side."""
    pixels = pixels ** (factor(pixels, 1.35) ** strength)
    haze = strength * chance(pixels, 0.4) * uniform(pixels, 0, 0.35)
    haze = haze * smooth_field(pixels, 3).clamp(min=0)
    return pixels + haze * (uniform(pixels, 0.5, 1, 3) - pixels)


def dust(pixels: Tensor) -> Tensor:
    """Soft colourless spots on the lens, which must not be taken for lesions."""
    axis = torch.linspace(0, 1, pixels.shape[-1], device=pixels.device)
    is_dusty = chance(pixels, 0.25)
    spots = torch.zeros_like(pixels[:, :1])
    for _ in range(3):
        x = axis.view(1, 1, 1, -1) - uniform(pixels, 0.2, 0.8)
        y = axis.view(1, 1, -1, 1) - uniform(pixels, 0.2, 0.8)
        shape = (-(x * x + y * y) / uniform(pixels, 0.008, 0.03) ** 2).exp()
        spots = spots + is_dusty * uniform(pixels, -0.08, 0.1) * shape
    return spots


def compress(pixels: Tensor) -> Tensor:
    """JPEG's loss: each 8 x 8 block's cosines are rounded, the finer ones more coarsely."""
    count, channels, size, _ = pixels.shape
    index = torch.arange(8, device=pixels.device)
    basis = 0.5 * torch.cos(math.pi / 8 * (index + 0.5) * index[:, None])
    basis = basis * torch.where(index == 0, math.sqrt(0.5), 1)[:, None]
    blocks = pixels.reshape(count, channels, size // 8, 8, size // 8, 8).transpose(3, 4)
    transform = torch.kron(basis.contiguous(), basis.contiguous())
    cosines = blocks.reshape(count, channels, -1, 64) @ transform.T
    step = uniform(pixels, 0.003, 0.02) * (1 + (index + index[:, None]).flatten() / 2)
    blocks = ((cosines / step).round() * step @ transform).view(blocks.shape)
    return blocks.transpose(3, 4).reshape(pixels.shape)
