"""Augmentation must keep labels true, and an unknown label must teach nothing."""

import math
from types import SimpleNamespace

import torch
from fovea_train.augmentation import splice
from fovea_train.camera import box_blur
from fovea_train.fit import size_at
from fovea_train.framing import reframe
from fovea_train.job import Training
from fovea_train.losses import WITHIN_CELL, label_loss, place_loss
from fovea_train.pictures import priors, repeats
from torch.nn import functional

COUNT, SIZE = 600, 64


def reframed_right_eyes():
    """Pictures that are black but for a red disc on the right and a green fovea."""
    torch.manual_seed(0)
    pictures = torch.zeros(COUNT, 4, SIZE, SIZE)
    pictures[:, 0, 30:34, 50:54] = 1
    pictures[:, 1, 30:34, 28:32] = 1
    pictures[:, 3] = 1
    labels = {name: torch.ones(COUNT) for name in ("right_eye", "glaucoma", "dr", "macula")}
    labels["disc"] = torch.full((COUNT,), math.nan)
    places = torch.tensor([[[52, 32], [30, 32]]] * COUNT) / SIZE
    moved, labels, places = reframe(pictures, labels, places, SIZE)
    return moved[:, :2] * moved[:, 3:], labels, places


def test_the_disc_label_says_whether_the_disc_is_still_in_view():
    marks, labels, _ = reframed_right_eyes()
    seen = marks[:, 0].amax((1, 2)) > 0.5
    assert (labels["disc"] == 0).sum() > 10
    assert seen[labels["disc"] == 1].all()
    assert not seen[labels["disc"] == 0].any()
    assert labels["glaucoma"][~seen].isnan().all()


def test_the_macula_counts_only_well_inside_the_field():
    marks, labels, _ = reframed_right_eyes()
    seen = marks[:, 1].amax((1, 2)) > 0.5
    assert (~seen).sum() > 10
    assert seen[labels["macula"] == 1].all()
    assert (labels["macula"][~seen] == 0).all()


def test_the_places_move_with_the_picture():
    marks, _, places = reframed_right_eyes()
    is_shown = ~places[..., 0].isnan()
    across, down = (places[is_shown] * SIZE).long().T
    assert is_shown.sum() > COUNT
    assert (marks[is_shown][torch.arange(len(across)), down, across] > 0.5).all()


def test_a_map_costs_least_when_it_peaks_at_the_place_and_nothing_when_that_is_unknown():
    maps = torch.zeros(3, 8, 8)
    maps[:, 2, 5] = 20
    places = (torch.tensor([[5, 2], [2, 5], [math.nan] * 2]) + WITHIN_CELL) / 8
    assert torch.allclose(place_loss(maps, places), torch.tensor([0.0, 20, 0]), atol=1e-4)


def test_splicing_names_every_picture_that_it_changes():
    torch.manual_seed(0)
    before = torch.cat([torch.rand(40, 3, SIZE, SIZE), torch.ones(40, 1, SIZE, SIZE)], 1)
    after = before.clone()
    is_spliced = splice(after, 0.5).flatten()
    assert is_spliced.any()
    assert torch.equal((after != before).any(dim=(1, 2, 3)), is_spliced)


def test_mirroring_changes_the_eye():
    marks, labels, _ = reframed_right_eyes()
    discs = marks[:, 0]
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


def test_a_source_explains_its_own_prevalence_unless_it_has_one_class():
    def source(name, sick, well):
        return [{"source": name, "labels": {"amd": index < sick}} for index in range(sick + well)]

    rows = source("clinic", 30, 10) + source("camp", 10, 30) + source("ward", 20, 0)
    shifts = priors(rows, torch.ones(len(rows)), ["amd"])[[0, 40, 80], 0]
    assert torch.allclose(shifts, torch.tensor([math.log(3), -math.log(3), 0]))
