"""Augmentation must keep labels true, and an unknown label must teach nothing."""

import math

import torch
from fovea_train.framing import reframe
from fovea_train.lesson import label_loss
from fovea_train.pictures import repeats

COUNT, SIZE = 600, 64


def reframed_right_eyes():
    """Pictures that are black but for a white disc on the right."""
    torch.manual_seed(0)
    pictures = torch.zeros(COUNT, 4, SIZE, SIZE)
    pictures[:, 0, 30:34, 50:54] = 1
    pictures[:, 3] = 1
    labels = {name: torch.ones(COUNT) for name in ("right_eye", "glaucoma", "dr")}
    labels["disc"] = torch.full((COUNT,), math.nan)
    moved, labels = reframe(pictures, labels, torch.tensor([[52 / SIZE, 32 / SIZE]] * COUNT))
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
