"""Alignments evolved on a known structure, since real families are scarce.

Each is drawn from a Potts model with the chain's profile as its fields and random
couplings at its contacts, along a random tree, and then given gaps.
"""

import numpy as np
from numpy.typing import NDArray

from contactfold.kernels import kernel
from contactfold.protein.alphabet import AMINO_ACIDS, GAP

Floats = NDArray[np.float32]
Codes = NDArray[np.uint8]

_COUPLING_RANGE = (0.35, 1.0)
_BRANCH_RANGE = (0.3, 2.0)
"""Attempted substitutions for each site between a row and its parent."""
_SHARPENING_RANGE = (0.8, 1.2)
"""The profile is raised to such a power. These ranges match the real families."""
_FALSE_COUPLINGS_PER_RESIDUE = 0.3
_WEAKEST_KEPT = 0.12


def _members(*groups: str) -> NDArray[np.float64]:
    """Score each amino acid by its group's rank, or 0 in none, and standardise."""
    ranks = np.array(
        [
            sum(rank for rank, group in enumerate(groups, 1) if letter in group)
            for letter in AMINO_ACIDS
        ]
    )
    return np.asarray((ranks - ranks.mean()) / ranks.std())


_PROPERTIES = np.array(
    [
        _members("DE", "ACFGHILMNPQSTVWY", "KR"),  # Charge.
        _members("G", "AS", "CDNPT", "EQVH", "ILMK", "FRY", "W"),  # Volume.
        _members("DEKR", "NQH", "GPST", "AYW", "CM", "FILV"),  # Hydrophobicity.
        _members("H", "FWY"),  # Rings.
        _members("ITV"),  # Branching at Cβ.
        _members("DNST"),  # Short polar side chains.
    ]
)
# Opposite charges attract, large packs against small, and oily against oily.
_USUAL_PATTERN = np.diag([-1.0, -0.5, 0.5, 0.0, 0.0, 0.0])
_VARIANCES = [0.4, 0.6, 0.5, 0.15, 0.15, 0.15]
_PATTERN_SPREAD = np.sqrt(np.outer(_VARIANCES, _VARIANCES))


def simulate(
    query: Codes,
    profile: NDArray[np.uint8],
    distances: Floats,
    depth: int,
    rng: np.random.Generator,
) -> Codes:
    """Return [depth, L], from `query` [L], `profile` [L, 20] and Å [L, L]."""
    length = len(query)
    frequencies = (profile + 0.3) ** rng.uniform(*_SHARPENING_RANGE)
    frequencies /= frequencies.sum(1, keepdims=True)
    site, other, couplings = _couplings(frequencies, distances, rng)
    rates = rng.gamma(rng.uniform(1, 4), size=length)
    branch = np.exp(rng.uniform(*np.log(_BRANCH_RANGE))) * length
    steps = rng.exponential(branch, depth).astype(np.int64)
    parents = rng.integers(np.arange(depth).clip(1))
    rows = np.tile(np.where(query < GAP, query, np.uint8(0)), (depth, 1))
    _evolve(
        rows,
        parents,
        steps.cumsum(),
        rng.choice(length, steps.sum(), p=rates / rates.sum()),
        rng.random(steps.sum(), np.float32),
        np.log(frequencies, dtype=np.float32),
        np.searchsorted(site, np.arange(length + 1)),
        other,
        couplings,
    )
    rows[_gaps(parents, distances, rng)] = GAP
    rows[0] = query
    return rows


def _couplings(
    frequencies: NDArray[np.float64], distances: Floats, rng: np.random.Generator
) -> tuple[NDArray[np.int64], NDArray[np.int64], Floats]:
    """Return each coupling's site (ascending), other site and [other's, own] block."""
    length = len(distances)
    nearness = 1 / (1 + np.exp(np.nan_to_num(distances, nan=30).clip(0, 30) - 6.3))
    # As between subunits, or from a shared function.
    nearness[rng.random(nearness.shape) < 2 * _FALSE_COUPLINGS_PER_RESIDUE / length] = (
        0.5
    )
    strengths = np.triu(nearness * rng.gamma(1.5, 1 / 1.5, nearness.shape), 1)
    i, j = np.nonzero(strengths > _WEAKEST_KEPT)
    patterns = rng.normal(_USUAL_PATTERN, _PATTERN_SPREAD, (len(i), 6, 6))
    blocks = _PROPERTIES.T @ patterns @ _PROPERTIES
    blocks += rng.normal(0, 1.5, blocks.shape)
    blocks *= strengths[i, j, None, None] * np.exp(
        rng.uniform(*np.log(_COUPLING_RANGE))
    )
    # Centred, so that the couplings leave the profile nearly as it is.
    blocks -= frequencies[i, None] @ blocks
    blocks -= blocks @ frequencies[j, :, None]
    site, other = np.append(j, i), np.append(i, j)
    order = site.argsort()
    both_ways = np.concatenate([blocks, blocks.mT], dtype=np.float32)
    return site[order], other[order], both_ways[order]


def _gaps(
    parents: NDArray[np.int64], distances: Floats, rng: np.random.Generator
) -> NDArray[np.bool_]:
    """Cut the ends of rows, and let clades lose exposed stretches: [depth, L]."""
    depth, places = len(parents), np.arange(len(distances))
    exposure = np.exp(-(distances < 10).sum(1) / 3)
    chances = exposure / exposure.sum()
    centres = rng.choice(rng.choice(places, len(places) // 10, p=chances), (depth, 1))
    deleted = np.abs(places - centres + rng.normal(0, 1, (depth, 1))) < rng.exponential(
        rng.uniform(0.3, 2), (depth, 1)
    )
    for row in np.flatnonzero(rng.random(depth) < 0.75):
        deleted[row] |= deleted[parents[row]] & (parents[row] > 0)
    scale = len(places) * rng.uniform(0, 0.15)
    start, end = rng.gamma(0.5, scale, (2, depth, 1)).astype(int)
    return np.asarray(deleted | (places < start) | (places[::-1] < end))


@kernel
def _evolve(
    rows: Codes,
    parents: NDArray[np.int64],
    last_steps: NDArray[np.int64],
    sites: NDArray[np.int64],
    draws: Floats,
    fields: Floats,
    bounds: NDArray[np.int64],
    others: NDArray[np.int64],
    couplings: Floats,
) -> None:
    """Make each row but the first from its parent, by steps of Gibbs sampling."""
    odds = np.empty(GAP, np.float32)
    for row in range(1, len(rows)):
        rows[row] = rows[parents[row]]
        for step in range(last_steps[row - 1], last_steps[row]):
            site = sites[step]
            for a in range(GAP):
                odds[a] = fields[site, a]
            for edge in range(bounds[site], bounds[site + 1]):
                partner = rows[row, others[edge]]
                for a in range(GAP):
                    odds[a] += couplings[edge, partner, a]
            total = np.float32(0)
            for a in range(GAP):
                total += np.exp(odds[a])
                odds[a] = total
            rows[row, site] = np.searchsorted(odds[:-1], draws[step] * total)
