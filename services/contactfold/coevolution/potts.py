"""A Potts model fitted by pseudolikelihood, as in GREMLIN (Kamisetty et al. 2013).

Each site is a softmax regression on all other sites. They are fitted apart, a few at
a time, and the two estimates of each coupling are averaged (Ekeberg et al. 2014).
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from contactfold.coevolution.products import (
    Array,
    DenseProducts,
    Floats,
    Products,
    SparseProducts,
)
from contactfold.profiles.weights import WeightedRows
from contactfold.protein.alignment import Profile
from contactfold.protein.alphabet import GAP, STATES
from contactfold.protein.potts import Potts
from contactfold.threads import in_threads

ITERATIONS = 8
PENALTY_PER_SITE = 0.2
"""Times L - 1, this is λ in the penalty λ/2 ‖couplings‖²."""
FIELD_PENALTY = 0.02
"""The same λ for the fields' departure from the log frequencies."""
_PSEUDOCOUNT = 0.1
_LARGEST_LEVEL = 32_000
_SITES_PER_TILE = 128
# No logit moves further than this in a step, beyond which its curvature is no guide.
_MAX_LOGIT_STEP = 8.0


class Fitted(NamedTuple):
    """What is kept of a model.

    Attributes:
        strengths: [L, L]: the Frobenius norm of each pair's amino-acid couplings.
        effects: [L, 20]: each amino acid's log odds, given the rest of the query.
    """

    strengths: NDArray[np.float32]
    effects: NDArray[np.float32]
    parameters: Potts | None


def fit_potts(
    rows: WeightedRows,
    *,
    threads: int = 1,
    torch_device: str | None = None,
    with_parameters: bool = False,
) -> Fitted:
    """Fit every site. Only `with_parameters` are all the couplings held at once."""
    profile, length = rows.profile, rows.states.shape[1]
    products: Products = (
        DenseProducts(rows, profile.frequencies, torch_device)
        if torch_device
        else SparseProducts(rows, profile.frequencies)
    )
    model = SiteRegressions(rows, profile, products)
    size = products.sites_at_once
    blocks = [range(length)[start : start + size] for start in range(0, length, size)]
    fitted = in_threads(
        "Potts model", model.fit, blocks, 1 if torch_device else threads
    )

    waiting = _FirstEstimates(length)
    strengths = np.zeros((length, length), np.float32)
    effects = np.zeros((length, GAP), np.float32)
    whole = _Parameters(profile) if with_parameters else None
    for sites, (couplings, fields, logits) in zip(blocks, fitted, strict=True):
        effects[sites] = logits[:, :GAP]
        amino_acids = np.ascontiguousarray(couplings[..., :GAP, :GAP])
        for i, own in zip(sites, amino_acids, strict=True):
            both = waiting.exchange(i, own) + own[:i]
            strengths[i, :i] = strengths[:i, i] = _centred_norms(both) / 2
        if whole:
            whole.add(sites, couplings, fields)
    return Fitted(strengths, effects, whole.potts if whole else None)


class _Parameters:
    """Averages each pair's two estimates, and undoes the centring of the inputs."""

    def __init__(self, profile: Profile) -> None:
        self._frequencies, length = profile.frequencies, len(profile.frequencies)
        self.potts = Potts(
            np.zeros((length, STATES), np.float32),
            np.zeros((length * (length - 1) // 2, STATES, STATES), np.float16),
        )
        self._starts = np.arange(length).cumsum() - np.arange(length)

    def add(
        self, sites: range, couplings: NDArray[np.float32], fields: NDArray[np.float32]
    ) -> None:
        """Take the next sites' regressions, as `SiteRegressions.fit` returns them."""
        kept, frequencies = self.potts, self._frequencies
        kept.fields[sites] += fields
        for j, own in zip(sites, couplings, strict=True):
            kept.couplings[self._starts[j + 1 :] + j] = own[j + 1 :].mT
            earlier = kept.couplings[self._starts[j] :][:j]
            earlier[:] = mean = (earlier + own[:j]) / 2
            kept.fields[j] -= np.einsum("ia,iab->b", frequencies[:j], mean)
            kept.fields[:j] -= mean @ frequencies[j]


class _FirstEstimates:
    """Holds each pair's first estimate, in 16 bits, until its second site is fitted.

    A tile's memory is touched only as it fills and is freed once read, so at most a
    quarter of the L² blocks are held at once.
    """

    def __init__(self, length: int) -> None:
        self._units = np.empty((length, 1, 1), np.float32)
        self._tiles = {}  # By first site: [all earlier sites, own sites, 20, 20].
        for start in range(0, length, _SITES_PER_TILE):
            end = min(start + _SITES_PER_TILE, length)
            self._tiles[start] = np.empty((end, end - start, GAP, GAP), np.int16)

    def exchange(self, i: int, own: NDArray[np.float32]) -> NDArray[np.float32]:
        """Take site i's blocks [L, 20, 20]; return the earlier sites' for it."""
        self._units[i] = max(np.abs(own).max() / _LARGEST_LEVEL, 1e-30)
        for start, tile in self._tiles.items():
            tile[i] = (own[start : len(tile)] / self._units[i]).mT
        place = i % _SITES_PER_TILE
        tile = self._tiles[i - place]
        if i + 1 == len(tile):
            del self._tiles[i - place]
        return tile[:i, place] * self._units[:i]


def _centred_norms(blocks: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return the norms of [n, 20, 20] after their row and column means are removed."""
    rows, columns = np.einsum("nab->na", blocks), np.einsum("nab->nb", blocks)
    squares = np.einsum("nab,nab->n", blocks, blocks) + (rows.sum(1) / GAP) ** 2
    squares -= (np.vecdot(rows, rows) + np.vecdot(columns, columns)) / GAP
    return np.asarray(np.sqrt(squares.clip(0)))


@dataclass(frozen=True)
class SiteRegressions:
    """Fits sites by preconditioned conjugate gradients.

    The logits are linear in the parameters, so the step along a direction comes from
    the cached logits alone, and an iteration costs one product each way. Parameters
    are [L × 21 + 1, outputs]; the last row holds the fields, scaled so that one
    penalty serves all. Logits are [21, sites, rows].
    """

    rows: WeightedRows
    profile: Profile
    products: Products

    @property
    def penalty(self) -> float:
        """The λ of the couplings."""
        return PENALTY_PER_SITE * max(len(self.profile.frequencies) - 1, 1)

    def fit(
        self, sites: range, iterations: int | None = None
    ) -> tuple[Floats, Floats, Floats]:
        """Fit some sites.

        Returns:
            Couplings [sites, L, the other site's state, this site's state]; and the
            logits [sites, 21] of the mean row, and of the query.
        """
        products, penalty = self.products, self.penalty
        field_scale = math.sqrt(penalty / FIELD_PENALTY)
        weights = products.put(self.rows.weights)
        observed = products.put(
            np.arange(STATES)[:, None, None] == self.rows.states[:, sites].T
        )
        prior = self.profile.frequencies[sites].T + _PSEUDOCOUNT / self.profile.neff
        logits = products.put(np.log(prior))[..., None] + 0 * observed
        preconditioner = products.put(self._preconditioner(sites, prior, field_scale))
        parameters, direction, gradient, scaled = (
            products.library.zeros_like(preconditioner) for _ in range(4)
        )
        previous_size = math.inf
        for _ in range(iterations or ITERATIONS):
            expected = self._softmax(logits)
            residuals = (expected - observed).reshape(-1, len(weights))
            residuals *= weights / penalty
            products.backward(residuals, gradient[:-1])
            gradient[-1] = field_scale * residuals.sum(1)
            gradient += parameters

            overlap = _dot(gradient, scaled)
            products.library.multiply(preconditioner, gradient, out=scaled)
            size = _dot(gradient, scaled)
            if size <= 0:
                break
            direction *= max(0.0, (size - overlap) / previous_size)  # Polak-Ribière
            direction -= scaled
            previous_size = size

            change = products.forward(direction[:-1])
            change += field_scale * direction[-1, :, None]
            change = change.reshape(logits.shape)
            curvature = _dot(direction, direction)
            curvature += _variance(change, expected, weights) / penalty
            step = -_dot(gradient, direction) / curvature
            step = min(step, _MAX_LOGIT_STEP / max(float(change.max()), 1e-9))
            parameters += step * direction
            change *= step
            logits += change
        found = products.get(parameters)
        return (
            found[:-1].reshape(-1, STATES, STATES, len(sites)).transpose(3, 0, 1, 2),
            (np.log(prior) + field_scale * found[-1].reshape(prior.shape)).T,
            products.get(logits[..., 0]).T.copy(),
        )

    def _preconditioner(
        self, sites: range, prior: NDArray[np.float32], field_scale: float
    ) -> NDArray[np.float32]:
        """Invert the Hessian's diagonal at the start. Zeros rule out self-coupling."""
        frequencies = self.profile.frequencies
        inputs = np.append(frequencies * (1 - frequencies), np.float32(field_scale**2))
        shares = prior / prior.sum(0)
        outputs = shares * (1 - shares) * (self.profile.neff / self.penalty)
        inverse = 1 / (1 + np.outer(inputs, outputs))
        for place, site in enumerate(sites):
            inverse[site * STATES : (site + 1) * STATES, place :: len(sites)] = 0
        return np.asarray(inverse, np.float32)

    def _softmax(self, logits: Array) -> Array:
        library = self.products.library
        odds = logits - library.amax(logits, 0)
        library.exp(odds, out=odds)
        odds *= 1 / odds.sum(0)
        return odds


def _variance(values: Array, probabilities: Array, weights: Array) -> float:
    """Sum, over sites and weighted rows, the variance of `values` across states."""
    terms = probabilities * values
    mean = terms.sum(0)
    terms *= values
    return max(0.0, _dot((terms.sum(0) - mean * mean).sum(0), weights))


def _dot(first: Array, second: Array) -> float:
    return float(first.ravel() @ second.ravel())
