"""`python -m fovea_train.classify FOLDER`: one softmax classifier, of pictures or of features.

FOLDER holds `job.json` and `inputs.bin`, a row for each `train` and then each `val` label.
Without `training`, the layers are exported as they are.
"""

import copy
import json
import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from tqdm import tqdm

from .files import export, save, write_curve
from .layers import Backbone, Classifier
from .precision import has_bfloat16


@dataclass(frozen=True)
class Training:
    """A method's `[training]` table."""

    epochs: int
    batch: int = 32
    learning_rate: float = 1e-3
    dropout: float = 0.5
    l2: float = 0.0
    class_weights: bool = False
    patience: int | None = None
    unfrozen: Sequence[str] = ()
    seed: int = 0

    def __post_init__(self) -> None:
        if self.epochs < 1 or self.batch < 2:
            raise ValueError("epochs must be at least 1, and batch at least 2")


class Examples:
    """The job's inputs and labels."""

    def __init__(self, folder: Path, job: dict, device: torch.device) -> None:
        self.labels = torch.tensor(job["train"] + job["val"], device=device)
        self.train, self.val = torch.arange(len(self.labels)).tensor_split([len(job["train"])])
        first, *rest = job["shape"]
        shape = (len(self.labels), *rest, first)
        kind = torch.uint8 if rest else torch.float32
        inputs = torch.from_file(str(folder / "inputs.bin"), size=math.prod(shape), dtype=kind)
        self.inputs = inputs.view(shape).movedim(-1, 1).to(device)

    def loss(self, network: Classifier, rows: Tensor, weights: Tensor) -> Tensor:
        inputs = self.inputs[rows]
        # Rounding a wide dense layer at every step takes longer than it saves.
        is_halved = inputs.ndim == 4 and has_bfloat16(inputs.device)
        with torch.autocast(inputs.device.type, torch.bfloat16, enabled=is_halved):
            logits = network(inputs.bfloat16() if is_halved else inputs.float())[0].float()
        return functional.cross_entropy(logits, self.labels[rows], weights, reduction="none")


def set_to_learn(network: Classifier, training: Training) -> None:
    """A backbone keeps ImageNet's batch statistics, and its weights outside `unfrozen`."""
    network.train()
    for backbone in network.body:
        if isinstance(backbone, Backbone):
            backbone.eval().requires_grad_(False)
            for name in training.unfrozen:
                backbone.network.get_submodule(name).requires_grad_(True)


def optimizer_for(network: Classifier, training: Training) -> torch.optim.Optimizer:
    """Keras's L2 adds its factor times the squares of the hidden dense weights to the loss."""
    dense = {layer.weight for layer in network.body.modules() if isinstance(layer, nn.Linear)}
    groups: list[dict[str, Any]] = [
        {"params": [p for p in network.parameters() if p not in dense]},
        {
            "params": [p for p in network.parameters() if p in dense],
            "weight_decay": 2 * training.l2,
        },
    ]
    return torch.optim.Adam(groups, training.learning_rate, eps=1e-7, fused=True)


def fit(network: Any, training: Training, folder: Path, job: dict) -> None:  # noqa: ANN401
    """Trains from the last checkpoint. With `patience`, keeps the epoch that did best on `val`."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    examples = Examples(folder, job, device)
    network.to(device, memory_format=torch.channels_last)
    optimizer = optimizer_for(network, training)
    counts = examples.labels[examples.train].bincount(minlength=job["classes"]).float()
    weights = counts.mean() / counts if training.class_weights else torch.ones_like(counts)
    # Even batches, since batch normalisation cannot learn from a last one of one picture.
    steps = max(1, round(len(examples.train) / training.batch))

    checkpoint = folder / "checkpoint.pt"
    state: dict[str, Any] = {"losses": [], "val": [], "best": None}
    if checkpoint.exists():
        state = torch.load(checkpoint, map_location=device)
        network.load_state_dict(state["network"])
        optimizer.load_state_dict(state["optimizer"])
    for epoch in tqdm(range(len(state["losses"]) // steps, training.epochs), mininterval=5):
        val = state["val"]
        if val and len(val) - val.index(min(val)) > (training.patience or 0):
            break
        torch.manual_seed(training.seed * training.epochs + epoch)
        set_to_learn(network, training)
        for rows in torch.randperm(len(examples.train)).tensor_split(steps):
            loss = examples.loss(network, rows, weights).mean()
            if not loss.isfinite():
                raise ValueError(f"the loss is {loss} in epoch {epoch}: lower the learning rate")
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            state["losses"].append(loss.item())
        if training.patience:
            network.eval()
            with torch.no_grad():
                batches = examples.val.split(training.batch)
                losses = [examples.loss(network, rows, weights) for rows in batches]
            val.append(torch.cat(losses).mean().item())
            if val[-1] == min(val):
                state["best"] = copy.deepcopy(network.state_dict())
        state |= {"network": network.state_dict(), "optimizer": optimizer.state_dict()}
        save(state, checkpoint)
    write_curve(folder, torch.tensor(state["losses"]), steps)
    network.load_state_dict(state["best"] or state["network"])
    network.to("cpu", memory_format=torch.contiguous_format)


def main() -> None:
    folder = Path(sys.argv[1])
    job = json.loads((folder / "job.json").read_text())
    # Weights that L2 has worn down would otherwise slow a CPU many times over.
    torch.set_flush_denormal(True)
    try:
        training = Training(**job["training"]) if job["classes"] else Training(epochs=1)
        torch.manual_seed(training.seed)
        network = Classifier(job["layers"], job["shape"], job["classes"], training.dropout)
        set_to_learn(network, training)
    except (AttributeError, TypeError, ValueError) as error:
        sys.exit(f"the recipe's network is wrong: {error}")
    if job["classes"]:
        fit(network, training, folder, job)
    outputs = ["logits", "features"] if job["classes"] else ["features"]
    export(network.eval(), job["shape"], outputs, folder)
    (folder / "checkpoint.pt").unlink(missing_ok=True)


if __name__ == "__main__":
    main()
