"""Changes a picture's colour, light, sharpness and noise as another camera would.

None of it is strong enough to hide a finding, so the labels stay as they are.
"""

import math
from functools import reduce

import torch
from torch import Tensor
from torch.nn import functional

from .sampling import chance, factor, smooth_field, sometimes, uniform


def imitate(signal: Tensor, background: float, lighting: float) -> Tensor:
    """Takes N x 3 x H x W less the background, and gives levels from 0 to 1.

    `background` is the level outside the field: black, or grey where preprocessing has already
    removed the lighting. `lighting` scales the changes that such preprocessing would undo.
    """
    signal = colour(sharpness(signal)).mul_(1 + uniform(signal, 0, 0.35) * smooth_field(signal, 4))
    return light(signal.add_(background).clamp_(1e-4, 1), lighting)


def record(pixels: Tensor) -> Tensor:
    """What the sensor and the file add."""
    pixels = sometimes(0.5, noise, pixels)
    return sometimes(0.3, compress, pixels).clamp_(0, 1)


def sharpness(pixels: Tensor) -> Tensor:
    """From a soft 512-pixel file to a reduced 12-megapixel one, with weak or strong contrast."""
    fine = box_blur(pixels, 3)
    coarse = box_blur(fine, 5)
    broad = functional.avg_pool2d(pixels, 16)
    broad = functional.interpolate(broad, pixels.shape[2:], mode="bilinear")
    crispness = uniform(pixels, -0.2, 2.6).clamp(min=0)
    middle = (0.55 + 0.45 * crispness).clamp(max=1.3)
    detail = (coarse - broad).addcmul_(crispness, pixels - fine).addcmul_(middle, fine - coarse)
    return broad.addcmul_(factor(pixels, 1.3), detail)


def box_blur(pixels: Tensor, width: int) -> Tensor:
    """Adds shifted copies, which on a CPU is several times quicker than `avg_pool2d`."""
    size = pixels.shape[-1]
    pixels = functional.pad(pixels, [width // 2] * 4)
    for axis in (2, 3):
        pixels = reduce(torch.add, (pixels.narrow(axis, start, size) for start in range(width)))
    return pixels.div_(width * width)


def colour(pixels: Tensor) -> Tensor:
    """Saturation, hue and each channel's gain, as one matrix a picture."""
    same = torch.eye(3, device=pixels.device)
    mix = 1 / 3 + factor(pixels, 1.4)[..., 0] * (same - 1 / 3)
    mix = mix + uniform(pixels, -0.08, 0.08, 3)[..., 0] * mix.roll(1, 1)
    # Some cameras record almost no blue.
    fade = 1 - same[2].view(1, 3, 1, 1) * chance(pixels, 0.25) * uniform(pixels, 0, 1)
    gain = fade * factor(pixels, 1.2, 3) * factor(pixels, 1.25)
    return (gain[..., 0] * mix @ pixels.flatten(2)).view(pixels.shape)


def light(pixels: Tensor, strength: float) -> Tensor:
    """Another tone curve, then coloured haze or glare from one side."""

    def haze(pixels: Tensor) -> Tensor:
        depth = strength * uniform(pixels, 0, 0.35) * smooth_field(pixels, 3).clamp(min=0)
        return pixels + depth * (uniform(pixels, 0.5, 1, 3) - pixels)

    gamma = factor(pixels, 1.35) ** strength
    return sometimes(0.4, haze, pixels.log().mul_(gamma).exp_())


def noise(pixels: Tensor) -> Tensor:
    """Fine, or in the clumps that a small sensor's colour filter and an enlargement leave."""
    coarse = torch.randn_like(pixels[..., ::2, ::2])
    coarse = functional.interpolate(coarse, pixels.shape[2:], mode="bilinear")
    grain = torch.lerp(torch.randn_like(pixels), coarse, uniform(pixels, 0, 1))
    return pixels + uniform(pixels, 0.05, 0.21) ** 2 * grain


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
