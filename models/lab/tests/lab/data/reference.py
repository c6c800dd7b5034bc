"""Writes reference.json: made-up cases, and what scikit-learn and SciPy make of them."""

import json
from pathlib import Path

import numpy as np
from scipy import stats
from sklearn import calibration, linear_model, metrics

rng = np.random.default_rng(0)
labels = rng.random(120) < 0.35
# Multiples of 1/64 tie, and are exact in any float.
scores = np.round(64 / (1 + np.exp(-rng.normal(2.0 * labels - 1, 1.3)))) / 64
calls = scores >= 0.4
truth = rng.integers(4, size=90)
given = np.where(rng.random(90) < 0.6, truth, rng.integers(4, size=90))
features = np.round(rng.normal(size=(40, 6)), 2)
targets = np.round(features @ rng.normal(size=6) + rng.normal(size=40) + 3, 2)
weights = np.round(rng.random(40), 2)

observed, predicted = calibration.calibration_curve(labels, scores, n_bins=10)
bins = np.searchsorted(np.linspace(0, 1, 11)[1:-1], scores)
counts = np.bincount(bins)
logistic = linear_model.LogisticRegression(C=1, fit_intercept=False, tol=1e-10)
reference = {
    "labels": labels,
    "scores": scores,
    "calls": calls,
    "auroc": metrics.roc_auc_score(labels, scores),
    "roc": np.transpose(metrics.roc_curve(labels, scores, drop_intermediate=False)[:2]).ravel(),
    "accuracy": metrics.accuracy_score(labels, calls),
    "sensitivity": metrics.recall_score(labels, calls),
    "specificity": metrics.recall_score(~labels, ~calls),
    "precision": metrics.precision_score(labels, calls),
    "f1": metrics.f1_score(labels, calls),
    "mcc": metrics.matthews_corrcoef(labels, calls),
    "brier": metrics.brier_score_loss(labels, scores),
    "reliability": np.transpose([predicted, observed]).ravel(),
    "calibration_error": np.average(abs(observed - predicted), weights=counts[counts > 0]),
    "accuracy_interval": stats.binomtest(int((labels == calls).sum()), 120).proportion_ci(
        method="wilson"
    ),
    "auroc_interval": stats.bootstrap(
        (labels, scores),
        metrics.roc_auc_score,
        n_resamples=2000,
        paired=True,
        method="percentile",
        rng=rng,
    ).confidence_interval,
    "classes": np.transpose([truth, given]),
    "confusion": metrics.confusion_matrix(truth, given),
    "macro_f1": metrics.f1_score(truth, given, average="macro"),
    "classes_mcc": metrics.matthews_corrcoef(truth, given),
    "mcnemar": [
        [one, other, stats.binomtest(one, one + other).pvalue]
        for one, other in [(0, 5), (9, 2), (7, 7), (1, 0), (430, 510)]
    ],
    "features": features.ravel(),
    "targets": targets,
    "weights": weights,
    "ridge": linear_model.Ridge(alpha=1.5).fit(features, targets, weights).coef_,
    "logistic": logistic.fit(features, targets > 3).coef_[0],
}
# As if each case that was not called stood for 9.5.
stands_for = {"sample_weight": np.where(calls, 1, 9.5)}
reference |= {
    "weighted_auroc": metrics.roc_auc_score(labels, scores, **stands_for),
    "weighted_accuracy": metrics.accuracy_score(labels, calls, **stands_for),
    "weighted_sensitivity": metrics.recall_score(labels, calls, **stands_for),
    "weighted_specificity": metrics.recall_score(~labels, ~calls, **stands_for),
    "weighted_precision": metrics.precision_score(labels, calls, **stands_for),
    "weighted_f1": metrics.f1_score(labels, calls, **stands_for),
    "weighted_mcc": metrics.matthews_corrcoef(labels, calls, **stands_for),
    "weighted_brier": metrics.brier_score_loss(labels, scores, **stands_for),
    "weighted_roc": np.transpose(
        metrics.roc_curve(labels, scores, drop_intermediate=False, **stands_for)[:2]
    ).ravel(),
    "weighted_calibration_error": np.abs(
        np.bincount(bins, (scores - labels) * stands_for["sample_weight"])
    ).sum()
    / stands_for["sample_weight"].sum(),
    "weighted_logistic": logistic.fit(features, targets > 3, 1 + 9 * weights).coef_[0],
    "exact_interval": stats.binomtest(int(labels.sum()), 120).proportion_ci(),
}
lines = [f'"{key}": {json.dumps(np.asarray(value).tolist())}' for key, value in reference.items()]
Path(__file__).with_suffix(".json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
