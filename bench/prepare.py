"""Exports timm networks with Fovea's head and converts each to int8 for every runtime."""

import argparse
import subprocess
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


def export(name: str, size: int, path: Path) -> None:
    torch.manual_seed(0)
    network, image = Maps(NETWORKS[name]).eval(), torch.zeros(1, 3, size, size)
    network(image)
    torch.onnx.export(
        network, (image,), path, dynamo=False, opset_version=17, input_names=["image"]
    )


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
    parser.add_argument("--quantizer", default="target/release/examples/quantize_onnx")
    args = parser.parse_args()

    for network in args.networks:
        name, size = network.split("-")
        folder = args.work / network
        folder.mkdir(parents=True, exist_ok=True)
        source, raw = folder / "float.onnx", folder / "calibration.rgb"
        export(name, int(size), source)
        images = photographs(args.photographs, int(size))
        raw.write_bytes(b"".join(image.tobytes() for image in images))
        subprocess.run([args.quantizer, source, raw, folder / "fovea.tar"], check=True)

        inputs = [((image[None] - np.float32(MEAN)) / STD).astype(np.float32) for image in images]
        graph = convert.Graph(onnx.load(source))
        convert.to_onnxruntime(source, inputs, folder / "onnxruntime.onnx")
        convert.to_litert(graph, inputs, folder / "litert.tflite")
        convert.to_ncnn(graph, inputs, folder / "ncnn.param")


if __name__ == "__main__":
    main()
