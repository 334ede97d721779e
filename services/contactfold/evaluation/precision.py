"""Precision, coverage and Xd of the best-ranked pairs, as CASP defines them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from contactfold.protein.chains import ONE_CHAIN, Chains
from contactfold.protein.contacts import ranges, rank
from contactfold.protein.distogram import CONTACT_ANGSTROMS

# Graña et al. (2005): 15 bins of 4 Å, each weighted by its upper edge over 60 Å.
_XD_EDGES = np.linspace(0.0, 60.0, 16)


@dataclass(frozen=True)
class Figures:
    """How good one list of best pairs is. A figure that is undefined is None.

    Attributes:
        pairs: How many pairs it holds, fewer than nominal if no more were scored.
        precision: The share of them that touch.
        coverage: The share of the range's true contacts that are among them.
        xd: How much nearer they are than the range's pairs at large; 0 by chance.
    """

    pairs: int
    precision: float | None
    coverage: float | None
    xd: float | None


def list_sizes(length: int) -> dict[str, int]:
    """Return the nominal size of each list for a query of `length` residues."""
    shares = {f"L/{parts}": length // parts for parts in (10, 5, 2)}
    return {"5": 5, **shares, "L": length}


def measure(
    score: NDArray[np.float32],
    distances: NDArray[np.float32],
    chains: Chains = ONE_CHAIN,
) -> dict[tuple[str, str], Figures]:
    """Return the figures of every list, keyed by (range, top).

    Args:
        score: [L, L], higher for likelier contacts; NaN for pairs not predicted.
        distances: [L, L] in Å; NaN for pairs with an unresolved residue.
        chains: A complex has a range of its own for the pairs between them.
    """
    length, table = len(score), {}
    for name, allowed in ranges(length, chains).items():
        resolved = allowed & ~np.isnan(distances)
        background = distances[resolved]
        contacts = int((background < CONTACT_ANGSTROMS).sum())
        chance = _nearness(background) if len(background) else 0.0
        ranked = distances[rank(score, resolved, max(length, 5))]
        for top, size in list_sizes(length).items():
            best = ranked[:size]
            hits = int((best < CONTACT_ANGSTROMS).sum())
            table[name, top] = Figures(
                pairs=len(best),
                precision=hits / len(best) if len(best) else None,
                coverage=hits / contacts if contacts else None,
                xd=_nearness(best) - chance if len(best) else None,
            )
    return table


def _nearness(distances: NDArray[np.float32]) -> float:
    shares = np.histogram(distances, _XD_EDGES)[0] / len(distances)
    return float(shares @ (1 / np.arange(1, len(_XD_EDGES))))
