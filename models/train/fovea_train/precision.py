"""Which floats a network is trained in."""

import torch


def has_bfloat16(device: torch.device) -> bool:
    """Where the hardware lacks it, PyTorch imitates it, many times slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
