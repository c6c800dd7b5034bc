"""The prepared training pictures, and the order in which they are drawn."""

import json
import math
from collections import Counter

import torch
from torch import Tensor

from .job import Job

FINDINGS = ("referable_dr", "severe_dr", "glaucoma", "cataract", "amd", "other", "unclear")
DISEASES = ("dr", "referable_dr", "glaucoma", "cataract", "amd", "other")
FEWEST_CASES = 10


class Pictures:
    """Pixels as N x size x size x 4 bytes (RGB and the field's mask); unknown labels are NaN."""

    def __init__(self, job: Job, device: torch.device) -> None:
        rows = json.loads((job.pictures / "table.json").read_text())
        shape = (len(rows), job.size, job.size, 4)
        file = str(job.pictures / "pixels.rgba")
        self.pixels = torch.from_file(file, size=math.prod(shape), dtype=torch.uint8)
        self.pixels = self.pixels.view(shape).to(device)
        # No field reaches a corner of its square.
        self.background = self.pixels[0, 0, 0, 0].item() / 255
        labels = [[row["labels"].get(name, math.nan) for name in job.outputs] for row in rows]
        self.labels = torch.tensor(labels, dtype=torch.float32, device=device)
        self.places = torch.tensor([places(row["landmarks"] or {}) for row in rows], device=device)
        self.repeats = repeats(rows, job.training.balance)
        self.priors = priors(rows, self.repeats, [*job.outputs]).to(device)

    def __len__(self) -> int:
        return len(self.pixels)

    def order(self, seed: int) -> Tensor:
        """One epoch's indices: each picture as near to its number of repeats as can be."""
        generator = torch.Generator().manual_seed(seed)
        count = len(self)
        shuffled = torch.randperm(count, generator=generator)
        marks = torch.arange(count) + torch.rand(1, generator=generator)
        drawn = torch.searchsorted(self.repeats[shuffled].cumsum(0), marks).clamp(max=count - 1)
        return shuffled[drawn][torch.randperm(count, generator=generator)].to(self.pixels.device)


def places(landmarks: dict) -> list[list[float]]:
    return [landmarks.get(name) or [math.nan] * 2 for name in ("disc", "fovea")]


def repeats(rows: list[dict], balance: float) -> Tensor:
    """How often an epoch draws each picture: more for a small source and a rare finding.

    Synthetic pictures are drawn once, so the recipe's shares of them hold.
    """
    real = [row for row in rows if row["source"] is not None]
    sources = Counter(row["source"] for row in real)
    cases = {name: sum(row["labels"].get(name, 0) for row in real) for name in FINDINGS}
    common = max(cases.values())

    def weight(row: dict) -> float:
        rarest = min((cases[name] for name in FINDINGS if row["labels"].get(name)), default=None)
        # The cap keeps a few dozen photographs from being learnt by heart.
        rarity = min(2 * common / rarest, 9) if rarest else 1
        return float((rarity / math.sqrt(sources[row["source"]])) ** balance)

    mean = sum(map(weight, real)) / len(real)
    return torch.tensor([1 if row["source"] is None else weight(row) / mean for row in rows])


def priors(rows: list[dict], drawn: Tensor, outputs: list[str]) -> Tensor:
    """For each picture and output, how much commoner its source makes the disease, in log-odds.

    The loss adds this to the logit. A network then gains nothing by recognising a hospital's
    camera and expecting that hospital's patients.
    """
    shifts = torch.zeros(len(rows), len(outputs))
    sources = {row["source"] for row in rows} - {None}
    members = [torch.tensor([row["source"] == source for row in rows]) for source in sources]
    for column, name in enumerate(outputs):
        labels = torch.tensor([row["labels"].get(name, math.nan) for row in rows])
        sick, well = labels == 1, labels == 0
        mixed = [own for own in members if min(sick[own].sum(), well[own].sum()) >= FEWEST_CASES]
        if name in DISEASES and mixed:
            groups = [*mixed, torch.stack(mixed).any(0)]
            *odds, usual = (drawn[own & sick].sum() / drawn[own & well].sum() for own in groups)
            for own, ratio in zip(mixed, odds, strict=True):
                shifts[own, column] = (ratio / usual).log()
    return shifts
