"""Writes opencv.png: a made-up picture, then what OpenCV's filters make of it."""

from pathlib import Path

import cv2
import numpy as np

rng = np.random.default_rng(0)
smooth = cv2.resize(rng.normal(110, 30, (5, 5, 3)), (64, 64), interpolation=cv2.INTER_CUBIC)
colour = (smooth + rng.normal(0, 4, smooth.shape)).clip(0, 255).astype(np.uint8)
grey = cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY)
usual, uneven = cv2.createCLAHE(2.0, (8, 8)), cv2.createCLAHE(12.0, (3, 3))
greys = [grey, cv2.equalizeHist(grey), usual.apply(grey), uneven.apply(grey)]
_, *chroma = cv2.split(cv2.cvtColor(colour, cv2.COLOR_BGR2YCrCb))
panels = [
    colour,
    *(cv2.cvtColor(panel, cv2.COLOR_GRAY2BGR) for panel in greys),
    cv2.cvtColor(cv2.merge([usual.apply(grey), *chroma]), cv2.COLOR_YCrCb2BGR),
]
cv2.imwrite(Path(__file__).with_suffix(".png"), np.hstack(panels))
