"""Made-up alignments with known couplings, of any size."""

import numpy as np
from numpy.typing import NDArray

from contactfold.protein.alphabet import GAP, decode


def coupled_rows(
    depth: int, length: int, seed: int = 0, pairs: int = 4
) -> tuple[NDArray[np.uint8], list[tuple[int, int]]]:
    """Return uint8 [depth, length], and the pairs i < j that were made to covary."""
    rng = np.random.default_rng(seed)
    profile = rng.dirichlet(np.full(GAP, 0.4), length)
    columns = [rng.choice(GAP, depth, p=shares) for shares in profile]
    planted = [(k, length - pairs + k) for k in range(pairs)]
    for i, j in planted:
        partners = rng.permutation(GAP)[columns[i]]
        columns[j] = np.where(rng.random(depth) < 0.8, partners, columns[j])
    rows = np.array(columns, np.uint8).T.copy()
    rows[1:][rng.random((depth - 1, length)) < 0.05] = GAP
    return rows, planted


def flat_text(rows: NDArray[np.uint8]) -> str:
    """Write rows in PSICOV's flat format."""
    return "".join(f"{decode(row)}\n" for row in rows)
