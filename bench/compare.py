"""Times Fovea beside the peers, each in a process of its own, and prints Markdown tables."""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path
from statistics import mean, median

import numpy as np
from runtimes import PEERS, onnxruntime, size_of

HERE = Path(__file__).parent
# Every contender is timed in each round and keeps its best, so that one disturbance spoils none.
ROUNDS = 3
SECONDS_A_ROUND = 0.3
LEAST_LIKENESS = 0.9


def output(command: list[object]) -> str:
    words = [str(word) for word in command]
    return subprocess.run(words, capture_output=True, text=True, check=True).stdout


def reported_median(command: list[object]) -> float:
    return float(dict(line.split("\t") for line in output(command).splitlines())["median"])


def wall_ms(command: list[object]) -> float:
    start = time.perf_counter()
    output(command)
    return (time.perf_counter() - start) * 1e3


def row(*cells: object) -> None:
    texts = (f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(texts), "|", flush=True)


def header(*names: str) -> None:
    print()
    row(*names)
    row(*["---"] * len(names))


def check_conversions(folder: Path) -> None:
    """A peer that was handed a broken network could be fast for the wrong reason."""
    size = size_of(folder)
    image = np.fromfile(folder / "calibration.rgb", np.uint8, size * size * 3)
    image = image.reshape(size, size, 3)
    expected = onnxruntime(folder / "float.onnx", 1)(image)().mean(axis=(1, 2))
    for peer, load in PEERS.items():
        likeness = np.corrcoef(expected, load(folder, 1)(image)().mean(axis=(1, 2)))[0, 1]
        if not likeness >= LEAST_LIKENESS:
            print(f"{peer} on {folder.name} correlates {likeness:.2f} with f32", file=sys.stderr)


def networks(args: argparse.Namespace) -> None:
    header("network", "threads", "Fovea", *PEERS, "against ONNX Runtime", "against the fastest")
    for folder in (args.work / name for name in args.networks):
        check_conversions(folder)
        for threads in args.threads:
            commands: dict[str, list[object]] = {
                "fovea": [args.timer, folder / "fovea.tar", threads],
                **{p: [sys.executable, HERE / "runtimes.py", p, folder, threads] for p in PEERS},
            }
            best = {name: reported_median([*command, 3]) for name, command in commands.items()}
            for _ in range(ROUNDS - 1):
                for name, command in commands.items():
                    runs = max(3, int(SECONDS_A_ROUND * 1e3 / best[name]))
                    best[name] = min(best[name], reported_median([*command, runs]))
            ours, peers = best["fovea"], [best[peer] for peer in PEERS]
            ort = min(ms for name, ms in best.items() if name.startswith("onnxruntime"))
            row(folder.name, threads, ours, *peers, ort / ours, min(peers) / ours)


def screening_ms(command: list[object]) -> float:
    return float(json.loads(output(command))["screen_ms"])


def pipeline(args: argparse.Namespace) -> None:
    photographs = sorted(args.photographs.iterdir())
    model = ["--model", args.model] if args.model else []
    header("measure", "threads", "Fovea", f"OpenCV and {args.peer}", "ratio")
    for threads in args.threads:
        ours = ["--json", "--threads", threads, *model]
        screen = [args.fovea, "screen", *ours]
        results = [json.loads(line) for line in output([*screen, *photographs]).splitlines()]
        doubtful = [r["file"] for r in results if r["second_opinion"]]
        plain = [r["file"] for r in results if r["findings"] and not r["second_opinion"]]
        folders = [args.work / name for name in (args.network, args.second)]
        peer = [sys.executable, HERE / "pipeline.py", args.peer, *folders, threads]
        files = [len(doubtful), *doubtful, *(r["file"] for r in results if not r["second_opinion"])]
        rounds = [
            (
                screening_ms([args.fovea, "bench", *ours, *photographs]),
                reported_median([*peer, "flatten", 5, *files]),
                reported_median([*peer, "crop", 5, *files]),
            )
            for _ in range(ROUNDS)
        ]
        fovea_ms, peer_ms, bare_ms = map(min, zip(*rounds, strict=True))
        row("file to decision", threads, fovea_ms, peer_ms, peer_ms / fovea_ms)
        row("the same, the peer only cropping", threads, fovea_ms, bare_ms, bare_ms / fovea_ms)

        fovea_ms, peer_ms = (
            mean(median(wall_ms([*command, file]) for _ in range(ROUNDS)) for file in plain)
            for command in (screen, [*peer, "crop", 1, 0])
        )
        row("start to first decision", threads, fovea_ms, peer_ms, peer_ms / fovea_ms)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, default=Path("target/bench"))
    parser.add_argument("--threads", type=int, action="append", help="default: 1 and 2")
    commands = parser.add_subparsers(required=True)

    alone = commands.add_parser("networks", help="the networks alone")
    alone.add_argument("networks", nargs="+", metavar="NAME-SIZE")
    alone.add_argument("--timer", default="target/release/examples/time_network")
    alone.set_defaults(run=networks)

    whole = commands.add_parser("pipeline", help="from a JPEG to a decision")
    whole.add_argument("photographs", type=Path, help="a folder of JPEG files")
    whole.add_argument("--network", default="mobilenetv2-448", help="the pack's first network")
    whole.add_argument("--second", default="densenet121-448", help="its second")
    whole.add_argument("--peer", choices=PEERS, default="litert")
    whole.add_argument("--fovea", default="target/release/fovea")
    whole.add_argument("--model", help="a pack other than the built-in one")
    whole.set_defaults(run=pipeline)

    args = parser.parse_args()
    args.threads = args.threads or [1, 2]
    args.run(args)


if __name__ == "__main__":
    main()
