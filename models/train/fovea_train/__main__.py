"""`python -m fovea_train FOLDER`: trains what FOLDER/job.json asks for into FOLDER/network.onnx."""

import sys
import warnings
from pathlib import Path

import torch

from .fit import fit
from .job import Job
from .network import Network


def export(job: Job) -> None:
    partial = job.folder / "network.partial"
    # The tracing exporter writes the plain operators that the quantizer knows.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        torch.onnx.export(
            Network.trained(job),
            (torch.zeros(1, 3, job.size, job.size),),
            partial,
            input_names=["pixels"],
            output_names=["logits", "maps"],
            opset_version=17,
            dynamo=False,
        )
    partial.replace(job.folder / "network.onnx")


def main() -> None:
    try:
        job = Job.read(Path(sys.argv[1]))
    except (TypeError, ValueError) as error:
        sys.exit(f"the recipe's training settings are wrong: {error}")
    if not job.weights_file.exists():
        fit(job)
    export(job)


if __name__ == "__main__":
    main()
