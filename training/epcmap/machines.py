"""Trains the SVMs, shrinks them, and calibrates them."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np
import torch
from sklearn.svm import SVC
from torch import Tensor

from contactfold.classification.epcmap.svm import SvmEnsemble, rbf_kernel, standardised
from contactfold.evaluation.precision import measure
from training.energy.subjects import on_all_cores
from training.epcmap.samples import Sample, are_native

_log = logging.getLogger(__name__)

_MACHINES, _SUPPORT = 5, 1200
_COSTS, _GAMMAS = (0.3, 1.0, 10.0), (0.0003, 0.001, 0.003)
_TUNING_FOLDS, _TUNING_CHAINS = 3, 90
_BINS, _PERCENTILES = 10, (5, 95)
_RIDGE = 1e-5


def train_ensemble(samples: Sequence[Sample]) -> SvmEnsemble:
    """Give each machine a fifth of the chains, and calibrate it on the others."""
    ensemble = fit_machines(_split(samples, _MACHINES), *_tuned(samples))
    outputs = [ensemble.decisions(torch.from_numpy(s.unbiased.values)) for s in samples]
    labels = [are_native(sample.unbiased, sample.distances) for sample in samples]
    tables = []
    for machine in range(_MACHINES):
        unseen = [k for k in range(len(samples)) if k % _MACHINES != machine]
        raw = np.concatenate([outputs[k][:, machine] for k in unseen])
        tables.append(binned(raw, np.concatenate([labels[k] for k in unseen])))
    edges, chances = (
        torch.tensor(np.array(part)).float() for part in zip(*tables, strict=True)
    )
    return replace(ensemble, edges=edges, chances=chances)


def binned(raw: np.ndarray, is_native: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the edges of ten bins and of the two tails, and each one's share."""
    low, high = np.percentile(raw, _PERCENTILES)
    edges = np.linspace(low, high, _BINS + 1)
    bins = np.searchsorted(edges, raw)
    counts = np.maximum(np.bincount(bins, minlength=_BINS + 2), 1)
    return edges, np.bincount(bins, is_native, _BINS + 2) / counts


def fit_machines(
    groups: Sequence[Sequence[Sample]],
    cost: float,
    gamma: float,
    support: int = _SUPPORT,
) -> SvmEnsemble:
    """Fit one machine to each group, not yet calibrated."""
    values = [
        torch.from_numpy(np.concatenate([s.drawn for s in one])) for one in groups
    ]
    mean, scale = torch.cat(values).mean(0), torch.cat(values).std(0).clamp(min=1e-3)

    def fit(place: int) -> tuple[Tensor, Tensor, Tensor]:
        inputs = standardised(values[place], mean, scale)
        labels = np.concatenate([sample.is_native for sample in groups[place]])
        # The same RBF kernel as SVC's own, but a matrix product is far quicker.
        gram = rbf_kernel(inputs, inputs, gamma).numpy()
        machine = SVC(C=cost, kernel="precomputed").fit(gram, labels)
        raw = gram[:, machine.support_] @ machine.dual_coef_[0] + machine.intercept_
        chosen = np.random.default_rng(0).permutation(machine.support_)
        return _reduced(inputs, raw, inputs[np.resize(chosen, support)], gamma)

    parts = map(torch.stack, zip(*on_all_cores(fit, range(len(groups))), strict=True))
    nothing = torch.zeros(0)
    return SvmEnsemble(mean, scale, torch.tensor(gamma), *parts, nothing, nothing)  # type: ignore[call-arg]


def _reduced(
    inputs: Tensor, raw: np.ndarray, support: Tensor, gamma: float
) -> tuple[Tensor, Tensor, Tensor]:
    """Make fewer support vectors, of 16 bits, give nearly the same outputs."""
    support = support.half().float()
    basis, wanted = rbf_kernel(inputs, support, gamma).double(), torch.from_numpy(raw)
    centred = basis - basis.mean(0)
    gram = centred.T @ centred + _RIDGE * torch.eye(len(support))
    coefficients = torch.linalg.solve(gram, centred.T @ wanted)
    intercept = (wanted - basis @ coefficients).mean()
    return support, coefficients.float(), intercept.float()


def _tuned(samples: Sequence[Sample]) -> tuple[float, float]:
    """Choose C and gamma by the long-range precision on chains of other folds."""
    folds = _split(samples[:_TUNING_CHAINS], _TUNING_FOLDS)
    precisions = {}
    for setting in product(_COSTS, _GAMMAS):
        ensemble, found = fit_machines(folds, *setting), []
        for place, sample in enumerate(samples[:_TUNING_CHAINS]):
            raw = ensemble.decisions(torch.from_numpy(sample.unbiased.values)).numpy()
            unseen = np.delete(raw, place % _TUNING_FOLDS, axis=1).mean(1)
            score = sample.unbiased.mean_by_pair(np.exp(unseen), len(sample.distances))
            found.append(measure(score, sample.distances)["long", "L/5"].precision or 0)
        precisions[setting] = float(np.mean(found))
        _log.info("C %g, gamma %g: top L/5 %.3f", *setting, precisions[setting])
    return max(precisions, key=precisions.__getitem__)


def _split(samples: Sequence[Sample], parts: int) -> list[Sequence[Sample]]:
    return [samples[part::parts] for part in range(parts)]
