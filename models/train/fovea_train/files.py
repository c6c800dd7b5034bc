"""What training leaves in its folder. A run may be killed at any moment."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

STEPS_IN_A_CURVE_POINT = 50


def save(state: dict, path: Path) -> None:
    """Writes whole or not at all."""
    partial = path.with_suffix(".partial")
    torch.save(state, partial)
    partial.replace(path)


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
