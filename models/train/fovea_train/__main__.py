"""`python -m fovea_train FOLDER`: trains what FOLDER/job.json asks for into FOLDER/network.onnx."""

import sys
from pathlib import Path

from .files import export
from .fit import fit
from .job import Job
from .network import Network


def main() -> None:
    try:
        job = Job.read(Path(sys.argv[1]))
    except (TypeError, ValueError) as error:
        sys.exit(f"the recipe's training settings are wrong: {error}")
    if not job.weights_file.exists():
        fit(job)
    export(Network.trained(job), (3, job.size, job.size), ["logits", "maps"], job.folder)


if __name__ == "__main__":
    main()
