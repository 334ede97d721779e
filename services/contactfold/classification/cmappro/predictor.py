"""From a profile to CMAPpro's contacts."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file
from torch import Tensor, nn

from contactfold.classification.cmappro.coarse import CoarseNetwork, element_features
from contactfold.classification.cmappro.registers import CASES, Registers
from contactfold.classification.cmappro.stack import (
    Level,
    Statics,
    scored_pairs,
)
from contactfold.classification.local.predictor import (
    local_structure,
    residues_of,
    shipped_network,
)
from contactfold.protein.alignment import Profile
from contactfold.protein.contacts import SEPARATIONS
from contactfold.protein.elements import APART, Elements, spans_of
from contactfold.protein.local import EXPOSED, STRAND

WEIGHTS = Path(__file__).parents[1] / "weights" / "cmappro.safetensors"
_LEAST_PAIRING = 0.25
# Nearer along the chain than the stack looks, pairs touch about this often.
_NEIGHBOURS = np.array([1.0, 1.0, 0.95, 0.6, 0.5, 0.15], np.float32)


class Reading(NamedTuple):
    """What the local predictor makes of a profile.

    Attributes:
        profile: [L, 20], with pseudocounts.
        states: [L, 3].
        exposed: [L].
        spans: [n, 3]: the elements.
    """

    profile: Tensor
    states: Tensor
    exposed: Tensor
    spans: NDArray[np.int32]

    @classmethod
    def of(cls, sequence: str, profile: Profile) -> Reading:
        """Predict secondary structure and accessibility, with no language model."""
        network, residues = shipped_network(False), residues_of(sequence, profile)
        local = local_structure(network, residues, seed=0, draws=0)
        states, exposed = map(torch.tensor, (local.states, local.traits[:, EXPOSED]))
        spans = spans_of(local.states.argmax(1))
        return cls(network.smoothed(residues)[0], states, exposed, spans)


class Cmappro(nn.Module):
    """The two element predictors, and a stack for each fold."""

    calibration: Tensor
    """[ranges, 2]: a slope and an intercept for the stacks' mean logit."""

    def __init__(self, folds: int, depth: int) -> None:
        super().__init__()
        self.coarse, self.registers = CoarseNetwork(), Registers()
        self.stacks = nn.ModuleList(
            nn.ModuleList(Level() for _ in range(depth)) for _ in range(folds)
        )
        self.register_buffer("calibration", torch.zeros(len(SEPARATIONS), 2))

    @torch.no_grad()
    def statics(self, reading: Reading) -> Statics:
        """Run the coarse and the alignment predictors."""
        profile, states, exposed, spans = reading
        elements, coarse = torch.full((len(profile),), len(spans)), torch.zeros(0, 0, 3)
        for number, (_, start, stop) in enumerate(spans.tolist()):
            elements[start:stop] = number
        if len(spans):
            coarse = self.coarse(element_features(profile, spans)[None])[0].softmax(-1)
            coarse *= 1 - torch.eye(len(spans))[..., None]
        residues = torch.column_stack([3 * profile, states, 1 - exposed, exposed])
        return Statics(residues, elements, coarse, self.registers(profile, spans))

    def probabilities(self, logits: Tensor, length: int) -> NDArray[np.float32]:
        """Calibrate the mean logits of `scored_pairs`: symmetric [L, L]."""
        i, j = scored_pairs(length).T
        slope, intercept = self.calibration[ranges_of(j - i)].T
        apart = np.abs(np.subtract.outer(*[np.arange(length)] * 2))
        score = np.take(_NEIGHBOURS, apart, mode="clip")
        score[i.numpy(), j.numpy()] = score[j.numpy(), i.numpy()] = (
            slope * logits + intercept
        ).sigmoid()
        return np.asarray(score)


@cache
def shipped_cmappro() -> Cmappro:
    """Load the package's own weights."""
    weights = load_file(WEIGHTS)
    levels = {
        tuple(name.split(".")[1:3]) for name in weights if name.startswith("stacks.")
    }
    folds = len({fold for fold, _ in levels})
    model = Cmappro(folds, len(levels) // folds)
    model.load_state_dict(weights)
    return model.eval().requires_grad_(False)


def ranges_of(separations: Tensor) -> Tensor:
    """Return each separation's place in `SEPARATIONS`."""
    starts = torch.tensor([least for least, _ in SEPARATIONS.values()])
    return torch.bucketize(separations, starts, right=True) - 1


def elements_of(reading: Reading, statics: Statics) -> Elements:
    """Gather the coarse map, and the likely strand pairings with their registers."""
    spans, coarse, found = reading.spans, statics.coarse.numpy(), []
    strands = np.flatnonzero(spans[:, 0] == STRAND)
    for n, m in strands[np.transpose(np.triu_indices(len(strands), 1))].tolist():
        way = int(coarse[n, m, :APART].argmax())
        if coarse[n, m, way] >= _LEAST_PAIRING:
            rows, columns = (slice(*spans[one, 1:]) for one in (n, m))
            block = statics.registers[rows, columns, CASES.index((STRAND, way))]
            i, j = np.unravel_index(int(block.argmax()), block.shape)
            found.append((n, m, way, rows.start + i, columns.start + j))
    pairings = np.array(found, np.int32).reshape(-1, 5)
    chances = coarse[*pairings[:, :3].T]
    order = np.argsort(-chances, kind="stable")
    return Elements(
        reading.states.numpy(), spans, coarse, pairings[order], chances[order]
    )
