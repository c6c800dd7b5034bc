"""`python -m fovea_train FOLDER...`: trains each folder's job.json into its network.onnx."""

import sys
from pathlib import Path

from .files import export
from .fit import fit
from .job import Job
from .network import Network


def main() -> None:
    # All are read first, so that a mistake in the last does not wait for hours of training.
    try:
        jobs = [Job.read(Path(folder)) for folder in sys.argv[1:]]
    except (TypeError, ValueError) as error:
        sys.exit(f"the recipe's training settings are wrong: {error}")
    for job in jobs:
        if not job.weights_file.exists():
            fit(job)
        export(Network.trained(job), (3, job.size, job.size), ["logits", "maps"], job.folder)


if __name__ == "__main__":
    main()
