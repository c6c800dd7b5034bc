"""The training loop."""

import math
import time
from collections.abc import Callable
from typing import Any, cast

import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from tqdm import tqdm

from .files import STEPS_IN_A_CURVE_POINT, save, write_curve
from .job import Job
from .lesson import augment, label_loss, lesion_loss, teacher_loss
from .network import Network
from .pictures import Pictures
from .precision import has_bfloat16

SECONDS_BETWEEN_CHECKPOINTS = 60
STEPS_BETWEEN_AVERAGES = 8
WARM_UP_SHARE = 0.05
PICTURES_IN_CACHE = 2
FULL_SIZE_FROM = 0.7
SIZE_STEP = 32


def fit(job: Job) -> None:
    """Trains from the last checkpoint, if any, and saves the averaged weights."""
    training = job.training
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    torch.backends.cudnn.benchmark = True
    torch.manual_seed(training.seed)
    pictures = Pictures(job, device)
    epoch_steps = len(pictures) // training.batch
    if epoch_steps == 0:
        raise ValueError(f"a batch of {training.batch} needs more than {len(pictures)} pictures")
    steps = math.ceil(training.epochs * epoch_steps)

    network = on_device(Network(job, pretrained=not job.earlier_round), device)
    if job.earlier_round:
        network.load_state_dict(torch.load(job.earlier_round.weights_file, map_location=device))
    for name in training.frozen:
        network.backbone.get_submodule(name).eval().requires_grad_(False)
    decay = 1 - min(1, STEPS_BETWEEN_AVERAGES / (training.averaged_share * steps + 1))
    averaged = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(decay), use_buffers=True)
    optimizer = optimizer_for(network, job)
    loss_of = batch_loss(job, network, pictures)

    parts: dict[str, Any] = {"network": network, "averaged": averaged, "optimizer": optimizer}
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
            group["lr"] = training.learning_rate * schedule(done)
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
    save(averaged.module.state_dict(), job.weights_file)
    checkpoint.unlink()


def schedule(done: float) -> float:
    return min(done / WARM_UP_SHARE, 0.5 + 0.5 * math.cos(math.pi * done))


def size_at(job: Job, done: float) -> int:
    """Small pictures are cheap, and do for learning the coarse things first."""
    end = job.training.end_size or job.size
    start = job.training.start_size or end
    shortfall = (end - start) * max(0, 1 - done / FULL_SIZE_FROM)
    return end - SIZE_STEP * math.ceil(shortfall / SIZE_STEP)


def on_device(network: Any, device: torch.device) -> Network:  # noqa: ANN401
    """PyTorch's type hints leave out `memory_format`."""
    return network.to(device, memory_format=torch.channels_last)


def optimizer_for(network: Network, job: Job) -> torch.optim.Optimizer:
    parameters = list(network.parameters())
    groups: list[dict[str, Any]] = [
        {"params": [p for p in parameters if p.ndim > 1]},
        {"params": [p for p in parameters if p.ndim <= 1], "weight_decay": 0},
    ]
    return torch.optim.AdamW(groups, weight_decay=job.training.weight_decay, fused=True)


def keep_strided_depthwise_in_float(network: Network) -> None:
    """On a CPU, oneDNN takes thirty times as long over their gradient in bfloat16."""
    for layer in network.modules():
        is_slow = isinstance(layer, nn.Conv2d) and layer.groups > 1 and layer.stride != (1, 1)
        if is_slow and cast(nn.Conv2d, layer).weight.requires_grad:
            layer.forward = torch.autocast("cpu", enabled=False)(layer.forward)  # type: ignore[method-assign]
            layer.register_forward_pre_hook(lambda _, inputs: inputs[0].float())
            layer.register_forward_hook(lambda _, __, output: output.bfloat16())


def batch_loss(job: Job, network: Network, pictures: Pictures) -> Callable[[Tensor, int], Tensor]:
    """Gives the function from a batch's indices and picture size to its loss."""
    device = pictures.pixels.device
    teacher = on_device(Network.trained(job.teacher), device) if job.teacher else None
    weights = torch.tensor([*job.outputs.values()], device=device)
    at_once = PICTURES_IN_CACHE if device.type == "cpu" else job.training.batch
    is_halved = has_bfloat16(device)
    if is_halved and device.type == "cpu":
        keep_strided_depthwise_in_float(network)
    student = torch.compile(network, disable=not job.training.compile)

    def loss_of(batch: Tensor, size: int) -> Tensor:
        parts = [augment(job, pictures, part, size) for part in batch.split(at_once)]
        pixels, labels, painted = (torch.cat(column) for column in zip(*parts, strict=True))
        pixels = pixels.contiguous(memory_format=torch.channels_last)
        with torch.autocast(device.type, torch.bfloat16, enabled=is_halved):
            logits, maps = (output.float() for output in student(pixels))
            loss = label_loss(logits, labels)
            if teacher:
                taught = teacher_loss(logits, teacher(pixels)[0].float())
                loss = torch.lerp(loss, taught, job.training.teacher_share)
        loss = (loss * weights).sum(1)
        if job.training.painted_share:
            loss = loss + lesion_loss(maps[:, [[*job.outputs].index("dr")]], painted)
        return loss.mean()

    return loss_of
