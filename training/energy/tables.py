"""Counts the statistical potentials in solved chains."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from contactfold.folding.packing import LEAST_SEPARATION, NEAR_SHELL
from contactfold.folding.potentials import (
    RAMACHANDRAN_CLASSES,
    Potentials,
    ramachandran_classes,
)
from contactfold.folding.sites import CENTROID, sites_of
from contactfold.folding.splines import torsion_density
from contactfold.protein.alphabet import GAP, LETTERS, encode
from contactfold.protein.geometry import CA, CB, Floats, backbone_torsions, distances
from training.chains import Chain

_SITES = CENTROID + 1
_RARE = 0.015  # The share of residues whose nearest neighbour counts as too near.
_RAMACHANDRAN_BLUR = 5.0  # In degrees.
_PSEUDOCOUNT = 20.0


def count_potentials(chains: Sequence[Chain]) -> Potentials:
    """Count every table in chains that lack no backbone atom."""
    sites = [
        sites_of(chain.atoms, chain.sequence)[:_SITES, :, : len(chain.sequence)].mT
        for chain in chains
    ]
    codes = [encode(chain.sequence) for chain in chains]
    radii = [np.sqrt(chain.atoms[:, CA].var(0).sum()) for chain in chains]
    power, factor = _median_line(np.log([*map(len, codes)]), np.log(radii))
    tables = (
        *_sizes(sites, np.concatenate(codes)),
        _affinity(sites, codes),
        _ramachandran(chains),
        np.array([np.exp(factor), power]),
    )
    return Potentials(*(np.ascontiguousarray(table, np.float32) for table in tables))


def _apart(length: int) -> np.ndarray:
    return np.abs(np.subtract.outer(*[np.arange(length)] * 2)) >= LEAST_SEPARATION


def _sizes(sites: list[Floats], codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Find how near each site of each amino acid lets the others come."""
    nearest, glycine = [], codes == encode("G")
    starts = np.cumsum([0] + [own.shape[1] for own in sites])
    for own, start in zip(sites, starts, strict=False):
        length = own.shape[1]
        every = distances(own.reshape(-1, 3)).reshape(_SITES, length, _SITES, length)
        # Glycine's side chain is made up, so it must not set the size of the others.
        every[:, :, CB:, glycine[start : start + length]] = np.inf
        nearest.append(np.where(_apart(length)[:, None], every, np.inf).min(3))
    gaps = np.concatenate(nearest, axis=1)  # [site, residue, other site]
    closest = np.quantile(gaps[:, ~glycine], _RARE, axis=1)
    swell = np.zeros((_SITES, len(LETTERS)))
    for site, code in product((CB, CENTROID), range(GAP)):
        own = np.quantile(gaps[site, codes == code], _RARE, axis=0)
        swell[site, code] = (own - closest[site]).mean()
    return (closest + closest.T) / 2, swell


def _affinity(sites: list[Floats], codes: list[np.ndarray]) -> np.ndarray:
    seen, expected = np.full((2, len(LETTERS), len(LETTERS)), _PSEUDOCOUNT)
    for own, letters in zip(sites, codes, strict=True):
        inner, outer = np.square(NEAR_SHELL)
        shares = np.clip(
            (outer - distances(own[CENTROID]) ** 2) / (outer - inner), 0, 1
        )
        kinds = np.eye(len(LETTERS))[letters]
        counts = kinds.T @ (shares**2 * _apart(len(letters))) @ kinds
        seen += counts
        expected += np.outer(counts.sum(0), counts.sum(0)) / counts.sum()
    return np.asarray(-np.log(seen / expected))


def _ramachandran(chains: Sequence[Chain]) -> np.ndarray:
    torsions = np.concatenate([backbone_torsions(chain.atoms) for chain in chains])
    classes = np.concatenate([ramachandran_classes(c.sequence) for c in chains])
    classes[np.isnan(torsions).any(1)] = -1
    return np.stack(
        [
            torsion_density(torsions[classes == kind], _RAMACHANDRAN_BLUR)
            for kind in range(len(RAMACHANDRAN_CLASSES))
        ]
    )


def _median_line(x: np.ndarray, y: np.ndarray) -> tuple[float, float]:
    """Fit a line that long, thin chains do not pull up."""
    tenths = np.array_split(np.argsort(x), 10)
    xs, ys = ([np.median(values[part]) for part in tenths] for values in (x, y))
    slope, intercept = np.polyfit(xs, ys, 1)
    return slope, intercept
