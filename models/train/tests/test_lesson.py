"""Augmentation must keep labels true, and an unknown label must teach nothing."""

import math
from types import SimpleNamespace

import torch
from fovea_train.camera import box_blur
from fovea_train.fit import size_at
from fovea_train.framing import reframe
from fovea_train.job import Training
from fovea_train.lesson import label_loss
from fovea_train.pictures import repeats
from torch.nn import functional

COUNT, SIZE = 600, 64


def reframed_right_eyes():
    """Pictures that are black but for a white disc on the right."""
    torch.manual_seed(0)
    pictures = torch.zeros(COUNT, 4, SIZE, SIZE)
    pictures[:, 0, 30:34, 50:54] = 1
    pictures[:, 3] = 1
    labels = {name: torch.ones(COUNT) for name in ("right_eye", "glaucoma", "dr")}
    labels["disc"] = torch.full((COUNT,), math.nan)
    moved, labels = reframe(pictures, labels, torch.tensor([[52 / SIZE, 32 / SIZE]] * COUNT), SIZE)
    return moved[:, 0] * moved[:, 3], labels


def test_the_disc_label_says_whether_the_disc_is_still_in_view():
    discs, labels = reframed_right_eyes()
    seen = discs.amax((1, 2)) > 0.5
    assert (labels["disc"] == 0).sum() > 10
    assert seen[labels["disc"] == 1].all()
    assert not seen[labels["disc"] == 0].any()
    assert labels["glaucoma"][~seen].isnan().all()


def test_mirroring_changes_the_eye():
    discs, labels = reframed_right_eyes()
    on_right = discs[..., SIZE // 2 :].sum((1, 2)) > discs[..., : SIZE // 2].sum((1, 2))
    whole = ~labels["right_eye"].isnan() & ~labels["dr"].isnan() & (labels["disc"] == 1)
    assert 0.4 < labels["right_eye"][whole].mean() < 0.6
    assert torch.equal(on_right[whole], labels["right_eye"][whole] == 1)


def test_pictures_grow_in_steps_and_the_run_ends_at_full_size():
    job = SimpleNamespace(size=448, training=Training(epochs=1, start_size=320))
    sizes = [size_at(job, step / 100) for step in range(1, 100)]
    assert sizes == sorted(sizes)
    assert set(sizes) == {320, 352, 384, 416, 448}
    assert set(sizes[70:]) == {448}


def test_the_quick_blur_is_the_plain_one():
    pixels = torch.rand(2, 3, SIZE, SIZE)
    assert torch.allclose(box_blur(pixels, 5), functional.avg_pool2d(pixels, 5, 1, 2), atol=1e-6)


def test_an_unknown_label_has_no_gradient():
    logits = torch.zeros(3, requires_grad=True)
    label_loss(logits, torch.tensor([1, math.nan, 0])).sum().backward()
    assert logits.grad.tolist() == [-0.5, 0, 0.5]


def test_small_sources_and_rare_findings_are_drawn_more():
    rows = [{"source": "large", "labels": {}}] * 80 + [{"source": "small", "labels": {}}] * 10
    rows += [{"source": "large", "labels": {"amd": True}}, {"source": None, "labels": {}}]
    drawn = repeats(rows, 0.5)
    assert drawn[85] > drawn[0] < drawn[90]
    assert drawn[91] == 1
    assert math.isclose(drawn.sum(), len(rows), rel_tol=1e-5)
