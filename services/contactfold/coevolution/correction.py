"""The average product correction (Dunn et al. 2008)."""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from contactfold.protein.chains import Chains


def corrected(raw: NDArray[np.float32], chains: Chains) -> NDArray[np.float32]:
    """Correct each chain and each pair of them apart (Ovchinnikov et al. 2014).

    Families evolve at their own rates, so one average would not do for all.
    """
    score, spans = np.zeros_like(raw), chains.spans(len(raw))
    for span in spans:
        score[span, span] = without_average_product(raw[span, span])
    for first, second in combinations(spans, 2):
        block = raw[first, second]
        expected = np.outer(block.mean(1), block.mean(0)) / block.mean().clip(1e-30)
        score[first, second] = block - expected
        score[second, first] = score[first, second].T
    return score


def without_average_product(raw: NDArray[np.float32]) -> NDArray[np.float32]:
    """Remove what each position scores with all others from symmetric [L, L].

    The diagonal is ignored, and zero in the result.
    """
    length = len(raw)
    totals = raw.sum(1, dtype=float) - raw.diagonal()
    if totals.sum() <= 0:
        return np.zeros_like(raw)
    expected = np.outer(totals, totals) * (length / (length - 1) / totals.sum())
    score = np.asarray(raw - expected, np.float32)
    np.fill_diagonal(score, 0)
    return score
