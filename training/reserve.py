"""The chains that the local predictor never sees, so that their decoys are honest."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pyhmmer import easel, hmmer

from contactfold.protein.geometry import CB, is_bonded
from training.chains import Chain, read_families

_COUNT = 300
_RELATED_BELOW = 1e-5  # An E-value.


def reserved_families(data: Path) -> list[Chain]:
    """Return the shortest whole training families, in a fixed random order."""
    whole = [family for family in read_families(data, "train") if is_whole(family)]
    shortest = sorted(whole, key=lambda family: len(family.sequence))[:_COUNT]
    order = np.random.default_rng(0).permutation(len(shortest))
    return [shortest[place] for place in order]


def is_whole(chain: Chain) -> bool:
    """Tell whether the backbone has no break and lacks no atom."""
    return bool(is_bonded(chain.atoms).all() and np.isfinite(chain.atoms[:, :CB]).all())


def unrelated(chains: Sequence[Chain], others: Sequence[Chain]) -> list[Chain]:
    """Keep the `chains` in which phmmer finds none of `others`."""

    def digital(group: Sequence[Chain]) -> list[Any]:
        return [
            easel.TextSequence(name=chain.name, sequence=chain.sequence).digitize(
                easel.Alphabet.amino()
            )
            for chain in group
        ]

    queries: Any = digital(others)
    searches = hmmer.phmmer(queries, digital(chains), E=_RELATED_BELOW)
    related = {hit.name for hits in searches for hit in hits.reported}
    return [chain for chain in chains if chain.name not in related]
