"""Solved chains, made ready to fold as a user's query would be."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from contactfold.classification.local.stage import LocalRequest, predict_local
from contactfold.decoys.protocol import Assembler
from contactfold.evaluation.superposition import likeness
from contactfold.options import Device, Hardware
from contactfold.profiles.weights import weigh
from contactfold.protein.alignment import Alignment, Profile
from contactfold.protein.contacts import SEPARATIONS
from contactfold.protein.distogram import CONTACT_ANGSTROMS
from contactfold.protein.geometry import CA, Floats, contact_distances
from contactfold.protein.local import LocalStructure
from contactfold.resources import usable_cores
from contactfold.threads import in_threads
from training.chains import Chain
from training.evidence import alignment_of, thinned

ONE_CORE = Hardware(1, Device.CPU)


@dataclass(frozen=True, eq=False)
class Subject:
    """A chain, some of its alignment, and what is predicted from that."""

    chain: Chain
    alignment: Alignment
    profile: Profile
    local: LocalStructure

    @classmethod
    def of(cls, family: Chain, number: int) -> Subject:
        """Give a third of the families one row, a third under L, and a third all."""
        rng, length = np.random.default_rng(number), len(family.sequence)
        depth = (1, int(rng.integers(2, length)), 10**6)[number % 3]
        alignment = thinned(alignment_of(family), depth, rng)
        profile = weigh(alignment).profile
        request = LocalRequest(family.sequence, profile)
        return cls(family, alignment, profile, predict_local(request, ONE_CORE).local)

    def assembler(self) -> Assembler:
        """Prepare to fold it without restraints."""
        return Assembler.of(self.chain.sequence, self.local)

    def gdt(self, atoms: Floats) -> float:
        """Score a decoy, quickly."""
        return likeness(atoms[:, CA], self.chain.atoms[:, CA], quick=True).gdt_ts

    def quality(self, atoms: Floats) -> float:
        """Average GDT_TS with the overlap of far contacts, which is less noisy."""
        ours, true = (
            far_contacts(one, self.chain) for one in (atoms, self.chain.atoms)
        )
        overlap = 200 * (ours & true).sum() / (ours.sum() + true.sum()).clip(1)
        return float(self.gdt(atoms) + overlap) / 2


def far_contacts(atoms: Floats, chain: Chain) -> NDArray[np.bool_]:
    """Return [L, L]: the contacts i < j of medium and long range."""
    touching = contact_distances(atoms, chain.sequence) < CONTACT_ANGSTROMS
    return np.triu(touching, SEPARATIONS["medium"][0])


def on_all_cores[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item]
) -> list[Result]:
    """Return each item's result."""
    return [*in_threads("training", work, items, usable_cores())]
