"""Mutual information between columns: quick, but it also sees indirect coupling."""

import numpy as np
from numpy.typing import NDArray

from contactfold.coevolution.pair_counts import pair_frequencies
from contactfold.kernels import kernel
from contactfold.profiles.weights import WeightedRows
from contactfold.threads import in_threads


def mutual_information(rows: WeightedRows, threads: int = 1) -> NDArray[np.float32]:
    """Return symmetric [L, L] in nats, with each column's entropy on the diagonal."""
    columns = np.ascontiguousarray(rows.states.T)
    shares = rows.weights / rows.weights.sum(dtype=float)
    joint = np.zeros((len(columns), len(columns)))

    def fill(i: int) -> None:
        _joint_entropies(columns, shares, i, joint[i])

    for i, _ in enumerate(
        in_threads("mutual information", fill, range(len(columns)), threads)
    ):
        joint[:i, i] = joint[i, :i]
    entropy = joint.diagonal()
    return np.asarray(np.add.outer(entropy, entropy) - joint, np.float32)


@kernel
def _joint_entropies(
    columns: NDArray[np.uint8],
    shares: NDArray[np.float64],
    i: int,
    entropies: NDArray[np.float64],
) -> None:
    """Add the entropy of column i together with each column up to it."""
    for j in range(i + 1):
        for share in pair_frequencies(columns[i], columns[j], shares).ravel():
            if share > 0:
                entropies[j] -= share * np.log(share)
