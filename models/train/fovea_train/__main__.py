"""`python -m fovea_train FOLDER...`: trains each folder's job.json into its network.onnx."""

import sys
from pathlib import Path

from safetensors import SafetensorError

from .files import export
from .fit import fit
from .job import Job
from .network import Network


def main() -> None:
    # All are read first, so that a mistake in the last does not wait for hours of training.
    try:
        jobs = [Job.read(Path(folder)) for folder in sys.argv[1:]]
        for job in jobs:
            if job.start_from and job.start_from.exists():
                Network.untrained(job)
    except (SafetensorError, TypeError, ValueError) as error:
        sys.exit(f"the recipe's training settings are wrong: {error}")
    for job in jobs:
        if not job.training.epochs:
            Network.untrained(job).store(job)
        elif not job.weights_file.exists():
            fit(job)
        if job.is_shipped:
            export(Network.trained(job), (3, job.size, job.size), ["logits", "maps"], job.folder)


if __name__ == "__main__":
    main()
