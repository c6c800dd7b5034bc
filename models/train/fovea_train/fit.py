"""The training loop."""

import math
import time
from collections import defaultdict
from typing import Any, cast

import torch
from timm.layers import set_fused_attn
from timm.models import group_parameters
from torch import nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from tqdm import tqdm

from .files import STEPS_IN_A_CURVE_POINT, save, write_curve
from .job import Job
from .network import Network, on_device
from .objective import Objective
from .pictures import Pictures

SECONDS_BETWEEN_CHECKPOINTS = 60
STEPS_BETWEEN_AVERAGES = 8
WARM_UP_SHARE = 0.05
FULL_SIZE_FROM = 0.7
SIZE_STEP = 32


def fit(job: Job) -> None:
    """Trains from the last checkpoint, if any, and saves the averaged weights."""
    training = job.training
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    torch.backends.cudnn.benchmark = True
    # On a CPU, PyTorch's fused attention is slower than plain matrix products.
    set_fused_attn(enable=device.type == "cuda")
    torch.manual_seed(training.seed)
    pictures = Pictures(job, device)
    epoch_steps = len(pictures) // training.batch
    if epoch_steps == 0:
        raise ValueError(f"a batch of {training.batch} needs more than {len(pictures)} pictures")
    steps = math.ceil(training.epochs * epoch_steps)

    network = on_device(Network.untrained(job), device)
    for name in training.frozen:
        network.backbone.get_submodule(name).eval().requires_grad_(False)
    decay = 1 - min(1, STEPS_BETWEEN_AVERAGES / (training.averaged_share * steps + 1))
    averaged = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(decay), use_buffers=True)
    loss_of = Objective(job, network, pictures)
    optimizer = optimizer_for(network, loss_of.translator, job)

    parts: dict[str, Any] = {"network": network, "averaged": averaged, "optimizer": optimizer}
    parts["translator"] = loss_of.translator
    checkpoint, first = job.folder / "checkpoint.pt", 0
    losses = torch.zeros(steps, device=device)
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device)
        first, losses = saved["step"], saved["losses"]
        for name, part in parts.items():
            part.load_state_dict(saved[name])
    torch.manual_seed(training.seed * steps + first)

    saved_at = time.monotonic()
    progress = tqdm(range(first, steps), job.architecture, steps, initial=first, mininterval=5)
    for step in progress:
        epoch, position = divmod(step, epoch_steps)
        if position == 0 or step == first:
            batches = pictures.order(training.seed * steps + epoch).split(training.batch)
        done = (step + 1) / (steps + 1)
        for group in optimizer.param_groups:
            group["lr"] = training.learning_rate * group["share"] * schedule(done)
        loss = loss_of(batches[position], size_at(job, done))
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 5.0)
        optimizer.step()
        optimizer.zero_grad()
        losses[step] = loss.detach()
        if (steps - 1 - step) % STEPS_BETWEEN_AVERAGES == 0:
            averaged.update_parameters(network)
        if time.monotonic() - saved_at > SECONDS_BETWEEN_CHECKPOINTS or step + 1 == steps:
            if not loss.isfinite():
                raise ValueError(f"the loss is {loss} at step {step}: lower the learning rate")
            progress.set_postfix(loss=losses[: step + 1][-STEPS_IN_A_CURVE_POINT:].mean().item())
            states = {name: part.state_dict() for name, part in parts.items()}
            save({"step": step + 1, "losses": losses, **states}, checkpoint)
            saved_at = time.monotonic()
    write_curve(job.folder, losses, epoch_steps)
    cast(Network, averaged.module).store(job)
    checkpoint.unlink()


def schedule(done: float) -> float:
    return min(done / WARM_UP_SHARE, 0.5 + 0.5 * math.cos(math.pi * done))


def size_at(job: Job, done: float) -> int:
    """Small pictures are cheap, and do for learning the coarse things first."""
    end = job.training.end_size or job.size
    start = job.training.start_size or end
    shortfall = (end - start) * max(0, 1 - done / FULL_SIZE_FROM)
    return end - SIZE_STEP * math.ceil(shortfall / SIZE_STEP)


def optimizer_for(network: Network, translator: nn.Module, job: Job) -> torch.optim.Optimizer:
    """Each group's `share` is its part of the learning rate."""
    training = job.training
    stages = group_parameters(
        network.backbone, network.backbone.group_matcher(), return_values=True
    )
    shares = {
        parameter: training.layer_decay ** (len(stages) - 1 - depth)
        for depth, parameters in stages.items()
        for parameter in parameters
    }
    groups = defaultdict(list)
    for parameter in [*network.parameters(), *translator.parameters()]:
        decay = training.weight_decay if parameter.ndim > 1 else 0
        groups[shares.get(parameter, training.head_rate), decay].append(parameter)
    return torch.optim.AdamW(
        [
            {"params": parameters, "share": share, "weight_decay": decay}
            for (share, decay), parameters in groups.items()
        ],
        fused=True,
    )
