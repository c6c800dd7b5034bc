"""What fovea-lab asks for."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self


@dataclass(frozen=True)
class Training:
    """A recipe's `[networks.training]` table."""

    epochs: float
    weights: str | None = None
    frozen: Sequence[str] = ()
    batch: int = 32
    start_size: int | None = None
    end_size: int | None = None
    learning_rate: float = 5e-4
    layer_decay: float = 1.0
    head_rate: float = 1.0
    weight_decay: float = 0.05
    dropout: float = 0.2
    drop_path: float = 0.0
    pooling: Literal["log_mean_exp", "mean"] = "log_mean_exp"
    balance: float = 0.5
    averaged_share: float = 0.1
    lighting: float = 1.0
    painted_share: float = 0.0
    teacher_share: float = 0.6
    feature_weight: float = 0.0
    spliced_share: float = 0.0
    compile: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        if self.pooling not in ("log_mean_exp", "mean"):
            raise ValueError(f"pooling is {self.pooling!r}, not 'log_mean_exp' or 'mean'")
        if self.epochs < 0 or self.batch < 2:
            raise ValueError("epochs must be at least 0, and batch at least 2")
        if not all(0 <= share < 1 for share in (self.painted_share, self.spliced_share)):
            raise ValueError("painted_share and spliced_share must be from 0 to under 1")
        if any(size and (size < 64 or size % 32) for size in (self.start_size, self.end_size)):
            raise ValueError("start_size and end_size must be multiples of 32, from 64")


@dataclass(frozen=True)
class Job:
    """One network to train. Its results go into `folder`, beside `job.json`."""

    folder: Path
    architecture: str
    size: int
    outputs: dict[str, float]
    pixel_mean: float
    pixel_std: float
    pictures: Path
    training: Training
    teacher: "Job | None"
    start_from: Path | None
    is_shipped: bool

    def __post_init__(self) -> None:
        if self.training.painted_share and "dr" not in self.outputs:
            raise ValueError("painted_share needs the output dr")
        if (self.training.spliced_share or self.training.feature_weight) and not self.teacher:
            raise ValueError("spliced_share and feature_weight need a teacher")
        if not (self.training.epochs or self.start_from):
            raise ValueError("epochs can be 0 only with start_from")

    @classmethod
    def read(cls, folder: Path) -> Self:
        job = json.loads((folder / "job.json").read_text())
        job["teacher"] = job["teacher"] and cls.read(folder / job["teacher"])
        job["start_from"] = job["start_from"] and folder / job["start_from"]
        return cls(
            folder=folder,
            pictures=folder / job.pop("pictures"),
            training=Training(**job.pop("training")),
            **job,
        )

    @property
    def weights_file(self) -> Path:
        return self.folder / "weights.safetensors"
