"""Painted lesions must be where, and only where, the labels say."""

import math

import pytest
import torch
from fovea_train.job import Training
from fovea_train.lens import specks
from fovea_train.lesions import paint
from fovea_train.losses import lesion_loss

COUNT, SIZE = 90, 256
VESSEL = (-0.1, -0.2, 0.0)


def painted_eyes():
    """Plain fields with one vessel. A third are graded free of DR, and a third are not graded."""
    torch.manual_seed(0)
    before = torch.zeros(COUNT, 4, SIZE, SIZE)
    before[:, :3, :, 100:108] = torch.tensor(VESSEL).view(3, 1, 1)
    before[:, 3, : SIZE // 2] = 1
    grades = torch.tensor([0, 1, math.nan]).repeat(COUNT // 3)
    labels = {"dr": grades.clone(), "referable_dr": grades.clone()}
    after = before.clone()
    return before, after, paint(after, labels, 0.7)[:, 0] > 0, labels


def test_only_eyes_graded_free_of_retinopathy_get_it():
    _, _, painted, labels = painted_eyes()
    has_paint = painted.any(dim=(1, 2))
    assert has_paint[0::3].sum() > 10
    assert torch.equal(has_paint[0::3], labels["dr"][0::3] == 1)
    assert not has_paint[1::3].any()
    assert not has_paint[2::3].any()
    assert labels["dr"][2::3].isnan().all()
    assert not (labels["referable_dr"][has_paint] == 0).any()
    assert not (labels["referable_dr"][0::3][~has_paint[0::3]] == 1).any()


def test_lesions_have_the_vessels_colour_and_stay_in_the_field():
    before, after, painted, _ = painted_eyes()
    red, green, _ = after[:, :3].permute(1, 0, 2, 3)[:, painted].median(1).values
    assert green < VESSEL[1] / 2
    assert math.isclose(red / green, VESSEL[0] / VESSEL[1], abs_tol=0.05)
    assert torch.equal(after[:, :, SIZE // 2 :], before[:, :, SIZE // 2 :])


def test_dirt_only_darkens_and_unlike_blood_takes_most_from_red():
    torch.manual_seed(0)
    dimmed = -specks(torch.zeros(COUNT, 3, SIZE, SIZE))
    red, green, blue = dimmed.sum((2, 3)).T
    assert (dimmed >= 0).all()
    assert ((red > green) & (green > blue) & (blue > 0)).all()


def test_only_the_painted_cell_of_the_map_is_taught():
    painted = torch.zeros(2, 1, 64, 64)
    painted[0, 0, 40, 5] = 1
    dr_map = torch.zeros(2, 1, 2, 2, requires_grad=True)
    lesion_loss(dr_map, painted).sum().backward()
    assert (dr_map.grad < 0).nonzero().tolist() == [[0, 0, 1, 0]]
    assert dr_map.grad.count_nonzero() == 1


def test_painting_every_clear_eye_is_refused():
    with pytest.raises(ValueError, match="painted_share"):
        Training(epochs=1, painted_share=1)
