"""Five RBF support vector machines, run as matrix products."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor

from contactfold import progress

WEIGHTS = Path(__file__).parents[1] / "weights" / "svm.safetensors"
_ROWS_AT_ONCE = 512
# A flag that is rare in training would otherwise outweigh all other inputs.
_MOST_DEVIATIONS = 5.0


@dataclass(frozen=True, eq=False)
class SvmEnsemble:
    """Each machine has its own reduced set of support vectors.

    Attributes:
        mean: [features], of the training contacts.
        scale: [features]: their standard deviations.
        gamma: []: the kernel's width, on standardised inputs.
        support: [machines, vectors, features], standardised.
        coefficients: [machines, vectors].
        intercepts: [machines].
        edges: [machines, bins - 1]: between the bins of a raw output.
        chances: [machines, bins]: the share of each bin's contacts that were true.
    """

    mean: Tensor
    scale: Tensor
    gamma: Tensor
    support: Tensor
    coefficients: Tensor
    intercepts: Tensor
    edges: Tensor
    chances: Tensor

    def decisions(self, features: Tensor) -> Tensor:
        """Return the raw outputs [rows, machines] for [rows, features]."""
        outputs = []
        for rows in progress.track("SVM", features.split(_ROWS_AT_ONCE)):
            inputs = standardised(rows, self.mean, self.scale)
            likeness = rbf_kernel(inputs, self.support.flatten(0, 1), self.gamma)
            weighted = (
                likeness.unflatten(1, self.coefficients.shape) * self.coefficients
            )
            outputs.append(weighted.sum(2) + self.intercepts)
        return torch.cat(outputs)

    def probabilities(self, features: Tensor) -> Tensor:
        """Return each machine's calibrated verdict: [rows, machines]."""
        bins = torch.searchsorted(self.edges, self.decisions(features).T.contiguous())
        return self.chances.gather(1, bins).T


@cache
def shipped_ensemble() -> SvmEnsemble:
    """Load the package's own."""
    return SvmEnsemble(
        **{name: one.float() for name, one in load_file(WEIGHTS).items()}
    )


def standardised(features: Tensor, mean: Tensor, scale: Tensor) -> Tensor:
    """Scale [rows, features] as in training."""
    return ((features - mean) / scale).clamp_(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)


def rbf_kernel(first: Tensor, second: Tensor, gamma: Tensor | float) -> Tensor:
    """Return exp(-gamma |a - b|²) between two sets of rows."""
    squares = torch.addmm(second.square().sum(1), first, second.T, alpha=-2)
    return squares.add_(first.square().sum(1, keepdim=True)).mul_(-gamma).exp_()
