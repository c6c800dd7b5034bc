"""Exports timm networks with Fovea's head and converts each to int8 for every runtime."""

import argparse
import subprocess
import tarfile
from pathlib import Path

import convert
import cv2
import numpy as np
import onnx
import timm
import torch
from runtimes import MEAN, STD, Pixels

NETWORKS = {
    "mobilenetv2": "mobilenetv2_100.ra_in1k",
    "densenet121": "densenet121.ra_in1k",
    "densenet201": "densenet201.tv_in1k",
}
MAPS = 14
CALIBRATION_IMAGES = 8


class Maps(torch.nn.Module):
    """A backbone and the 1x1 convolution that turns its features into one map a finding."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.backbone = timm.create_model(name, pretrained=True, num_classes=0, global_pool="")
        self.head = torch.nn.LazyConv2d(MAPS, 1)

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        maps: torch.Tensor = self.head(self.backbone(image))
        return maps


def export(name: str, size: int, maps: Path, classifier: Path) -> None:
    """Fovea quantizes classifiers, so it alone also has to average each map."""
    torch.manual_seed(0)
    network, image = Maps(NETWORKS[name]).eval(), torch.zeros(1, 3, size, size)
    network(image)
    pooled = torch.nn.Sequential(network, torch.nn.AdaptiveAvgPool2d(1)).eval()
    for module, path in [(network, maps), (pooled, classifier)]:
        torch.onnx.export(
            module, (image,), path, dynamo=False, opset_version=17, input_names=["image"]
        )


def quantize(lab: str, classifier: Path, data: Path, graph: Path) -> None:
    pack = graph.with_suffix(".fovea")
    options = ["--multi-label", f"--mean={MEAN}", f"--std={STD}", f"--data={data}", f"--out={pack}"]
    classes = ",".join(f"map{index}" for index in range(MAPS))
    counts = [f"--classes={classes}", f"--calibrate-on={CALIBRATION_IMAGES}"]
    subprocess.run([lab, "quantize", classifier, *options, *counts], check=True)
    with tarfile.open(pack) as archive:
        archive.extract("network.nnef.tar", graph.parent, filter="data")
    (graph.parent / "network.nnef.tar").replace(graph)


def photographs(folder: Path, size: int) -> list[Pixels]:
    decoded = (cv2.imread(str(path), cv2.IMREAD_COLOR_RGB) for path in sorted(folder.iterdir()))
    resized = [cv2.resize(image, (size, size)) for image in decoded if image is not None]
    if not resized:
        raise SystemExit(f"no photographs in {folder}")
    return [np.asarray(image, np.uint8) for image in resized[:CALIBRATION_IMAGES]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photographs", type=Path, help="a folder of them, for calibration")
    parser.add_argument("networks", nargs="+", metavar="NAME-SIZE", help="such as mobilenetv2-224")
    parser.add_argument("--work", type=Path, default=Path("target/bench"))
    parser.add_argument("--lab", default="target/release/fovea-lab")
    args = parser.parse_args()

    for network in args.networks:
        name, size = network.split("-")
        folder = args.work / network
        folder.mkdir(parents=True, exist_ok=True)
        source, classifier = folder / "float.onnx", folder / "classifier.onnx"
        export(name, int(size), source, classifier)
        quantize(args.lab, classifier, args.photographs, folder / "fovea.tar")

        images = photographs(args.photographs, int(size))
        images[0].tofile(folder / "calibration.rgb")
        inputs = [((image[None] - np.float32(MEAN)) / STD).astype(np.float32) for image in images]
        graph = convert.Graph(onnx.load(source))
        convert.to_onnxruntime(source, inputs, folder / "onnxruntime.onnx")
        convert.to_litert(graph, inputs, folder / "litert.tflite")
        convert.to_ncnn(graph, inputs, folder / "ncnn.param")


if __name__ == "__main__":
    main()
