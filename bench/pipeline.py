"""What a careful Python user would deploy: OpenCV's reduced decoding, a crop, and a peer.

It has no quality checks, and unless asked it does not even flatten the lighting, which the shipped
network needs. Prints the median milliseconds for a photograph, averaged over the photographs.

usage: pipeline.py PEER FIRST SECOND THREADS crop|flatten RUNS DOUBTFUL JPEG...

FIRST and SECOND are the networks' folders. The first DOUBTFUL files get the second opinion.
"""

import struct
import sys
import time
from pathlib import Path

import cv2
import numpy as np
from runtimes import PEERS, Pixels, size_of

REDUCTIONS = {
    8: cv2.IMREAD_REDUCED_COLOR_8,
    4: cv2.IMREAD_REDUCED_COLOR_4,
    2: cv2.IMREAD_REDUCED_COLOR_2,
}
START_OF_FRAME = (0xC0, 0xC1, 0xC2)


def short_side(jpeg: bytes) -> int:
    at = 2
    while jpeg[at + 1] not in START_OF_FRAME:
        at += 2 + int.from_bytes(jpeg[at + 2 : at + 4])
    return int(min(struct.unpack_from(">HH", jpeg, at + 5)))


def cropped(jpeg: bytes, size: int) -> Pixels:
    least = size - size // 32
    fitting = (flag for factor, flag in REDUCTIONS.items() if short_side(jpeg) // factor >= least)
    image = cv2.imdecode(np.frombuffer(jpeg, np.uint8), next(fitting, cv2.IMREAD_COLOR))
    assert image is not None, "not a JPEG"
    lit = (image[::4, ::4, 2] > 15).astype(np.uint8)
    left, top, width, height = (4 * side for side in cv2.boundingRect(lit))
    field = image[top : top + height, left : left + width] if width else image
    square = cv2.resize(field, (size, size), interpolation=cv2.INTER_LINEAR)
    return np.asarray(cv2.cvtColor(square, cv2.COLOR_BGR2RGB), np.uint8)


def flattened(square: Pixels) -> Pixels:
    """The arithmetic of the `flatten` step, with the lighting estimated on a coarse grid."""
    size = square.shape[:2]
    coarse = cv2.resize(square, (64, 64), interpolation=cv2.INTER_AREA).astype(np.float32)
    light = np.asarray(cv2.GaussianBlur(coarse, (0, 0), 2.5), np.float32)
    slope = np.repeat(3 / (0.25 * light[..., :1] + 0.75 * light[..., 1:2] + 10), 3, axis=2)
    contrast = cv2.multiply(square, cv2.resize(slope, size), dtype=cv2.CV_32F)
    cv2.subtract(contrast, cv2.resize(light * slope, size), dst=contrast)
    bent = cv2.divide(contrast, np.abs(contrast) + 1, dst=contrast)
    return np.asarray(cv2.convertScaleAbs(bent, alpha=127, beta=128), np.uint8)


def views(square: Pixels) -> list[Pixels]:
    """What the shipped pack shows its first network: the picture, its mirror image, a close-up."""
    size = len(square)
    part = square[size // 4 : 3 * size // 4, : size // 2]
    others = cv2.flip(square, 1), cv2.resize(part, (size, size))
    return [square, *(np.asarray(view, np.uint8) for view in others)]


def main() -> None:
    load, first, second = PEERS[sys.argv[1]], Path(sys.argv[2]), Path(sys.argv[3])
    threads, flatten = int(sys.argv[4]), sys.argv[5] == "flatten"
    runs, doubtful = int(sys.argv[6]), int(sys.argv[7])
    cv2.setNumThreads(threads)
    feed = load(first, threads)
    feed_second = load(second, threads) if doubtful else feed
    medians = []
    for index, path in enumerate(sys.argv[8:]):
        jpeg, times = Path(path).read_bytes(), []
        for _ in range(runs):
            start = time.perf_counter()
            square = cropped(jpeg, size_of(first))
            square = flattened(square) if flatten else square
            for view in views(square):
                feed(view)().max(axis=(1, 2))
            if index < doubtful:
                feed_second(square)().max(axis=(1, 2))
            times.append((time.perf_counter() - start) * 1e3)
        medians.append(sorted(times)[runs // 2])
    print(f"median\t{sum(medians) / len(medians):.4f}")


if __name__ == "__main__":
    main()
