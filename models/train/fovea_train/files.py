"""What training leaves in its folder. A run may be killed at any moment."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

STEPS_IN_A_CURVE_POINT = 50


def save(state: dict, path: Path) -> None:
    """Writes whole or not at all."""
    partial = path.with_suffix(".partial")
    torch.save(state, partial)
    partial.replace(path)


def save_weights(network: nn.Module, about: str, path: Path) -> None:
    """In half precision, but for the few biases and statistics, which may be very small."""
    state = {
        name: (tensor.half() if tensor.ndim > 1 else tensor).contiguous()
        for name, tensor in network.state_dict().items()
    }
    partial = path.with_suffix(".partial")
    save_file(state, partial, {"about": about})
    partial.replace(path)


def load_weights(path: Path) -> tuple[dict[str, Tensor], str | None]:
    with safe_open(path, "pt") as file:
        return load_file(path), (file.metadata() or {}).get("about")


def write_curve(folder: Path, losses: Tensor, epoch_steps: int) -> None:
    rows, step = ["epoch,loss"], 0
    for run in losses.split(STEPS_IN_A_CURVE_POINT):
        step += len(run)
        rows.append(f"{step / epoch_steps:.3f},{run.mean():.4f}")
    (folder / "curve.csv").write_text("\n".join(rows) + "\n")


def export(network: nn.Module, shape: Sequence[int], outputs: Sequence[str], folder: Path) -> None:
    partial = folder / "network.partial"
    # The tracing exporter writes the plain operators that the quantizer knows.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        torch.onnx.export(
            network,
            (torch.zeros(1, *shape),),
            partial,
            input_names=["pixels"],
            output_names=outputs,
            opset_version=17,
            dynamo=False,
        )
    partial.replace(folder / "network.onnx")
