"""Writes methods.json: made-up cases, and what scikit-learn, SciPy, PyWavelets and OpenCV make of
them."""

import json
from pathlib import Path

import cv2
import numpy as np
import pywt
from scipy import linalg, ndimage, special, stats
from sklearn import (
    cross_decomposition,
    decomposition,
    ensemble,
    linear_model,
    metrics,
    naive_bayes,
    neighbors,
    preprocessing,
    svm,
    tree,
)

rng = np.random.default_rng(0)
classes = rng.choice(3, size=300, p=[0.5, 0.3, 0.2])
cases = (rng.normal(size=(3, 7))[classes] + rng.normal(size=(300, 7))) @ rng.normal(size=(7, 7))
# Multiples of 1/1024 are exact in any float.
cases = np.round(512 * cases) / 1024
known, new, labels = cases[:260], cases[260:], classes[:260]


def probabilities(classifier, labels=labels):
    return classifier.fit(known, labels).predict_proba(new)


def regularised_cca(ridge):
    """By the generalised eigenproblem, where the lab whitens and takes singular vectors."""
    covariance = np.cov(known.T)
    sides = [covariance[:3, :3], covariance[3:, 3:]]
    within = linalg.block_diag(*(c + ridge * np.diag(c).mean() * np.eye(len(c)) for c in sides))
    between = covariance - linalg.block_diag(*sides)
    axes = np.sqrt(2) * linalg.eigh(between, within)[1][:, :-4:-1]
    centred = new - known.mean(0)
    return np.hstack([centred[:, :3] @ axes[:3], centred[:, 3:] @ axes[3:]])


plain_cca = cross_decomposition.CCA(3, tol=1e-12, max_iter=9999).fit(known[:, :3], known[:, 3:])
spreads = np.hstack(plain_cca.transform(known[:, :3], known[:, 3:])).std(0, ddof=1)
logistic = linear_model.LogisticRegression(tol=1e-10, max_iter=9999)
voters = [
    ("svm", svm.SVC()),
    ("logistic", logistic),
    ("tree", tree.DecisionTreeClassifier(random_state=0)),
]
# Where two splits are equally good the seed decides, so only what every seed says is a reference.
trees = [tree.DecisionTreeClassifier(random_state=seed).fit(known, labels) for seed in range(60)]
by_tree = np.array([fitted.predict(new) for fitted in trees])

picture = ndimage.gaussian_filter(rng.normal(120, 150, (16, 16)), 1).clip(0, 255).astype(np.uint8)
approximation, details = pywt.dwt2(picture / 255, "haar")
bands = np.reshape([approximation, *details], (4, -1))
levels, inner = picture.astype(float), np.s_[1:-1, 1:-1]
steps = [np.roll(levels, -1, axis) - levels for axis in (0, 1)]
sobel = [cv2.Sobel(levels, cv2.CV_64F, *order) for order in [(1, 0), (0, 1)]]
ranges = ndimage.morphological_gradient(levels, 3)

reference = {
    "known": known,
    "new": new,
    "labels": labels,
    "standardised": preprocessing.StandardScaler().fit(known).transform(new),
    "pca": decomposition.PCA(4).fit(known).transform(new),
    "cca": np.hstack(plain_cca.transform(new[:, :3], new[:, 3:])) / spreads,
    "regularised_cca": regularised_cca(0.1),
    **{f"neighbours_{k}": probabilities(neighbors.KNeighborsClassifier(k)) for k in (1, 10, 100)},
    "bayes": probabilities(naive_bayes.GaussianNB()),
    "logistic": probabilities(logistic),
    "logistic_of_two": probabilities(logistic, labels > 0),
    "svm": special.softmax(svm.SVC().fit(known, labels).decision_function(new), 1),
    "forest": probabilities(ensemble.RandomForestClassifier(2000, random_state=0)),
    "boosting": probabilities(ensemble.GradientBoostingClassifier(random_state=0)),
    "tree": np.where((by_tree == by_tree[0]).all(0), by_tree[0], -1),
    "vote": ensemble.VotingClassifier(voters).fit(known, labels).predict(new),
    "mean_sensitivity": metrics.balanced_accuracy_score(labels[:130], labels[130:]),
    "picture": picture.ravel(),
    "wavelets": np.concatenate([bands.mean(1), bands.std(1), bands.var(1)]),
    "measures": [
        stats.entropy(np.bincount(picture[inner].ravel()), base=2),
        (np.hypot(*steps) / np.sqrt(2))[inner].mean(),
        np.hypot(*sobel)[inner].mean(),
        (ranges / ndimage.uniform_filter(levels, 3))[inner].mean(),
    ],
}
exact = ("known", "new")
lines = [
    f'"{key}": {json.dumps(np.round(value, 10 if key in exact else 6).tolist())}'
    for key, value in reference.items()
]
Path(__file__).with_suffix(".json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
