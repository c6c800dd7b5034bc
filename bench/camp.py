"""Times every command of `fovea` on a camp of any size, and prints a table.

The camp takes its photographs from each SOURCE in turn: a file, or the files under a folder. Every
copy is made unique, four to a patient. It needs GNU time, and room for the photographs twice over.
"""

import argparse
import itertools
import json
import os
import shutil
import signal
import sqlite3
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

PHOTOGRAPHS_OF_A_PATIENT = 4


def write_camp(camera: Path, sources: list[Path], count: int) -> None:
    camera.mkdir()
    files = [sorted(filter(Path.is_file, [source, *source.rglob("*")])) for source in sources]
    turns = itertools.cycle([itertools.cycle(own) for own in files])
    for index in range(count):
        file, mark = next(next(turns)), b"%08d" % index
        content = file.read_bytes()
        # Readers skip DICOM's preamble, and whatever follows any other picture.
        content = mark + content[len(mark) :] if file.suffix == ".dcm" else content + mark
        patient, eye = 1 + index // PHOTOGRAPHS_OF_A_PATIENT, ("OD", "OS")[index % 2]
        (camera / f"P{patient:05}_Retina_{eye}_{index}{file.suffix}").write_bytes(content)
    os.sync()


def captures(records: Path) -> int:
    try:
        with closing(sqlite3.connect(f"file:{records}/records.db?mode=ro", uri=True)) as database:
            return database.execute("SELECT count(*) FROM captures").fetchone()[0]
    except sqlite3.OperationalError:
        return 0


class Camp:
    def __init__(self, fovea: Path, folder: Path) -> None:
        self.fovea, self.folder = fovea, folder

    def time(self, name: str, line: str, until: Callable[[], bool] | None = None) -> bytes:
        """Runs a command to its end, or the station `until` it has done its work."""
        output, peak = self.folder / "output", self.folder / "peak"
        command = ["/usr/bin/time", "-qf%M", f"-o{peak}", str(self.fovea), *line.split()]
        started = time.monotonic()
        with output.open("wb") as file:
            process = subprocess.Popen(command, cwd=self.folder, stdout=file, process_group=0)
        while until and not until():
            if process.poll() is not None:
                raise SystemExit(f"{name} stopped early")
            time.sleep(0.01 + (time.monotonic() - started) / 100)
        if until:
            os.killpg(process.pid, signal.SIGINT)
        failed = ", which failed" if process.wait() and not until else ""
        seconds = time.monotonic() - started
        print(f"| {name}{failed} | {seconds:.2f} | {int(peak.read_text()) >> 10} |", flush=True)
        return output.read_bytes()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fovea", type=Path)
    parser.add_argument("photographs", type=int)
    parser.add_argument("sources", type=Path, nargs="+", metavar="SOURCE")
    parser.add_argument("--model", type=Path, help="a pack to use instead of the built-in one")
    args = parser.parse_args()
    # A shell's background job ignores SIGINT, and so would the station that it must stop.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    model = f"--model {args.model.resolve()}" if args.model else ""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_camp(folder / "camera", args.sources, args.photographs)
        camp, records = Camp(args.fovea.resolve(), folder), folder / "records"
        print("| command | s | peak MiB |\n| --- | --- | --- |")
        by_format = defaultdict(list)
        for line in camp.time("screen", f"screen --json {model} camera").splitlines():
            result = json.loads(line)
            by_format[Path(result["file"]).suffix].append(result["ms"])
        station = f"run --data records --watch camera --serial none --display png {model}"
        camp.time("run", station, lambda: captures(records) >= args.photographs)
        shutil.rmtree(folder / "camera")
        for kind in ("csv", "jsonl", "html", "fhir", "dhis2"):
            camp.time(f"export {kind}", f"export --data records --format {kind} --out out.{kind}")
        camp.time("doctor", "doctor --data records --serial none --display png --watch backup")
        camp.time("backup", "backup --data records backup")
        camp.time("backup again", "backup --data records backup")
        # As closing the day does; only earlier days are purged.
        with closing(sqlite3.connect(records / "records.db")) as database, database:
            database.execute("INSERT INTO days (number) VALUES (2)")
        camp.time("purge", "purge --data records backup")
        camp.time("restore", "restore --data restored backup")
        print({suffix: statistics.median(times) for suffix, times in by_format.items()}, "ms each")


if __name__ == "__main__":
    main()
