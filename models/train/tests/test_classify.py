"""The papers' networks are the ones that their tables describe, and training resumes."""

import tomllib
from pathlib import Path

import pytest
import torch
from fovea_train import classify
from fovea_train.layers import Classifier

RECIPES = Path(__file__).parents[2] / "recipes" / "papers"


def layers_of(recipe):
    readers = tomllib.loads((RECIPES / f"{recipe}.toml").read_text())["readers"]
    return [reader["layers"] for reader in readers]


def counts_as_in_keras(layers):
    """Each layer that has any, counting batch normalisation's statistics too."""
    network = Classifier(layers, [3, 224, 224], 4, 0.4)
    states = [layer.state_dict().values() for layer in [*network.body, network.head]]
    return [sum(t.numel() for t in state if t.is_floating_point()) for state in states if state]


def test_parameter_counts_match_the_fusion_papers_tables():
    twelve, twenty = layers_of("fusion-vote")
    assert [twelve, twenty] == layers_of("cnn-12") + layers_of("cnn-20")
    assert counts_as_in_keras(twelve) == [896, 18_496, 73_856, 295_168, 4_718_720, 516]
    convolutions = [896, 128, 9248, 18_496, 36_928, 256, 73_856, 147_584, 512]
    assert counts_as_in_keras(twenty) == [*convolutions, 66_048, 2048, 2052]


@pytest.mark.parametrize("depth", [12, 14, 20])
def test_a_cnn_has_as_many_layers_as_its_name_says(depth):
    assert len(layers_of(f"cnn-{depth}")[0]) + 1 == depth


@pytest.mark.parametrize(
    ("layers", "why"),
    [(["convolve 8"], "none of conv N"), (["conv 8"], "must end flat"), (["pool"] * 9, "'pool'")],
)
def test_a_wrong_layer_is_named(layers, why):
    with pytest.raises(ValueError, match=why):
        Classifier(layers, [3, 64, 64], 2, 0.0)


def fitted(folder, **settings):
    """A head on noise, so that `val` only gets worse."""
    torch.manual_seed(0)
    folder.mkdir(exist_ok=True)
    torch.randn(96, 40).numpy().tofile(folder / "inputs.bin")
    job = {"train": [0, 1] * 32, "val": [0, 1] * 16, "shape": [40], "classes": 2}
    network = Classifier(["dense 64", "dropout"], [40], 2, 0.2)
    classify.fit(network, classify.Training(learning_rate=0.02, **settings), folder, job)
    return network.head.weight, torch.load(folder / "checkpoint.pt")["val"]


def test_a_resumed_run_ends_where_an_unbroken_one_does(tmp_path):
    fitted(tmp_path / "resumed", epochs=2)
    resumed, unbroken = (fitted(tmp_path / name, epochs=5)[0] for name in ("resumed", "unbroken"))
    assert torch.equal(resumed, unbroken)


def test_early_stopping_waits_its_patience_and_keeps_the_best_epoch(tmp_path):
    weights, val = fitted(tmp_path / "stopped", epochs=50, patience=3)
    best = val.index(min(val)) + 1
    assert len(val) == best + 3
    assert torch.equal(weights, fitted(tmp_path / "best", epochs=best)[0])


@pytest.mark.parametrize(("has_it", "kind"), [(False, torch.float32), (True, torch.bfloat16)])
def test_pictures_train_in_bfloat16_only_on_hardware_for_it(tmp_path, monkeypatch, has_it, kind):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": has_it})
    (tmp_path / "inputs.bin").write_bytes(bytes(2 * 8 * 8 * 3))
    job = {"train": [0, 1], "val": [], "shape": [3, 8, 8]}
    examples = classify.Examples(tmp_path, job, torch.device("cpu"))
    network, seen = Classifier(["conv 4", "flatten"], job["shape"], 2, 0.0), []
    network.head.register_forward_hook(lambda _, __, logits: seen.append(logits.dtype))
    examples.loss(network, examples.train, torch.ones(2))
    assert seen == [kind]
