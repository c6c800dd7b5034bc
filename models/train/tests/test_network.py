"""Stored weights must give back the network, and only for the job that they were made for."""

from dataclasses import replace

import pytest
import torch
from fovea_train.job import Job, Training
from fovea_train.network import Network


def job_in(folder, architecture):
    return Job(
        folder=folder,
        architecture=architecture,
        size=64,
        outputs={"amd": 1, "dr": 1},
        pixel_mean=128,
        pixel_std=64,
        pictures=folder,
        training=Training(epochs=1),
        teacher=None,
        start_from=None,
        is_shipped=True,
    )


@pytest.mark.parametrize(("architecture", "cells"), [("resnet10t", 2), ("vit_tiny_patch16_224", 4)])
def test_a_later_run_starts_where_the_stored_one_ended(tmp_path, architecture, cells):
    job, pixels = job_in(tmp_path, architecture), torch.randn(1, 3, 64, 64)
    network = Network.untrained(job).eval()
    network.store(job)
    again = Network.untrained(replace(job, start_from=job.weights_file)).eval()
    assert again(pixels)[1].shape == (1, 2, cells, cells)
    assert torch.allclose(again(pixels)[1], network(pixels)[1], atol=1e-2)


def test_weights_for_other_outputs_are_refused(tmp_path):
    job = job_in(tmp_path, "resnet10t")
    Network.untrained(job).store(job)
    other = replace(job, outputs={"amd": 1, "glaucoma": 1}, start_from=job.weights_file)
    with pytest.raises(ValueError, match="holds resnet10t for amd, dr"):
        Network.untrained(other)
