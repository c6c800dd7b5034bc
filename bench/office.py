"""Times the office's commands on synthetic visits without photographs.

Usage: python bench/office.py target/release [VISITS]
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path


def main(programs: Path, visits: str, folder: str) -> None:
    def run(line: str, name: str = "") -> None:
        program, *arguments = line.split()
        if program == "fovea-office":
            arguments += ["--today", "2027-02-01"]
        started = time.perf_counter()
        done = subprocess.run(
            [programs / program, *arguments],
            cwd=folder,
            capture_output=True,
            text=True,
            check=False,
        )
        # A backup fails for want of the photographs, once it has written the records.
        if done.returncode and "missing or damaged in the data folder" not in done.stderr:
            sys.exit(done.stderr)
        if name:
            print(f"{name:28}{time.perf_counter() - started:7.2f} s", flush=True)

    run(f"fovea-office demo demo --visits {visits}")
    run("fovea-office import --data plain demo/demo-stations", "import, data folders")
    run("fovea-office init --data sealed")
    for station in ("demo-1", "demo-2"):
        run(f"fovea enrol --data demo/demo-stations/{station} sealed/fovea-enrolment.json")
        run(f"fovea backup --data demo/demo-stations/{station} stick/{station}")
    run("fovea-office import --data sealed stick", "import, sealed backups")
    run("fovea-office import --data sealed stick", "the same again")
    run("fovea-office report --data demo --month 2027-01", "report")
    run("fovea-office follow-up --data demo --out calls.xlsx", "follow-up, writing")
    run("fovea-office follow-up --data demo calls.xlsx", "follow-up, reading")
    run("fovea-office export --data demo --format csv --out all.csv", "export, CSV")
    run("fovea-office stick --data sealed stick", "stick")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]).resolve(), (sys.argv[2:] or ["100000"])[0], scratch)
