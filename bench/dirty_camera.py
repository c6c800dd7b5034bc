"""Referable retinopathy on one source, with and without a camera profile.

Usage: dirty_camera.py FOVEA DATA SOURCE. The source's photographs are shuffled, the first 100 are
learnt from, and the rest are scored.
"""

import csv
import json
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

LEARNT = 100
Results = list[dict[str, Any]]


def results_of(*command: object) -> Results:
    printed = subprocess.run(list(map(str, command)), capture_output=True, check=False).stdout
    return [json.loads(line) for line in printed.splitlines()]


def at_a_station(fovea: str, work: Path, count: int) -> Results:
    """Every photograph is there at start-up, so the station takes them in order of name."""
    data = ["--data", str(work / "data")]
    options = ["--watch", str(work / "all"), "--serial", "none", "--display", "none"]
    with subprocess.Popen([fovea, "run", *data, *options]) as station:
        while len(results := results_of(fovea, "export", *data, "--format", "jsonl")) < count:
            if station.poll() is not None:
                sys.exit("the station stopped")
            time.sleep(5)
        station.kill()
    return results[LEARNT:]


def row(name: str, results: Results, labels: list[dict[str, str]]) -> str:
    scores: dict[str, list[float]] = {"0": [], "1": []}
    right = {"0": 0, "1": 0}
    for result, label in zip(results, labels, strict=True):
        truth, score = label["referable_dr"], (result["findings"] or {}).get("referable_dr")
        if score and truth:
            scores[truth].append(score["probability"])
            right[truth] += result["decision"] != "retake" and score["positive"] == (truth == "1")
    wins = [(sick > well) + (sick == well) / 2 for sick in scores["1"] for well in scores["0"]]
    shares = (100 * right[is_] / sum(one["referable_dr"] == is_ for one in labels) for is_ in "10")

    def count(grades: tuple[str, ...], field: str, value: str) -> str:
        pairs = zip(results, labels, strict=True)
        found = [result[field] for result, label in pairs if label["dr_grade"] in grades]
        return f"{found.count(value)} of {len(found)}"

    return (
        f"| {name} | {sum(wins) / len(wins):.3f} | {' / '.join(f'{one:.0f}' for one in shares)} "
        f"| {count(('0',), 'urgency', 'urgent')} | {count(('3', '4'), 'decision', 'no_referral')} |"
    )


def main() -> None:
    fovea, data, source = sys.argv[1:]
    with Path(data, "labels.csv").open() as file:
        labels = [one for one in csv.DictReader(file) if one["source"] == source]
    random.Random(1).shuffle(labels)
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        (work / "all").mkdir()
        files = [
            shutil.copy(Path(data, one["file"]), work / f"all/{number:05}.jpg")
            for number, one in enumerate(labels)
        ]
        profile, rest = work / "profile.json", files[LEARNT:]
        subprocess.run([fovea, "camera", "--out", profile, *files[:LEARNT]], check=True)
        print("| | AUROC | sensitivity / specificity | healthy called urgent | severe cleared |")
        for name, results in [
            ("no profile", results_of(fovea, "screen", "--json", *rest)),
            ("`fovea camera`", results_of(fovea, "screen", "--json", "--camera", profile, *rest)),
            ("a station", at_a_station(fovea, work, len(files))),
        ]:
            print(row(name, results, labels[LEARNT:]))


if __name__ == "__main__":
    main()
