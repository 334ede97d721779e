"""Where ESM-2 does not know the query, it may know others of its family."""

import numpy as np
import torch
from torch import Tensor

from contactfold.classification.features import (
    LEVELS_PER_LOGIT,
    SequenceFeatures,
    sequence_features,
)
from contactfold.language_model.esm import Esm2
from contactfold.protein.alignment import Alignment, Profile
from contactfold.protein.alphabet import GAP, LETTERS, decode
from contactfold.protein.contacts import SEPARATIONS

_SURE = 0.8
# A deeper alignment says more itself, and takes the time that a homologue would.
_MOST_ROWS_FOR_A_HOMOLOGUE = 2000
_QUERY_WEIGHT = 2
_PSEUDOCOUNT = 0.01


def with_relatives(
    model: Esm2,
    own: SequenceFeatures,
    alignment: Alignment,
    profile: Profile,
    positions: Tensor,
) -> SequenceFeatures:
    """Average the query's features with its relatives', each by its confidence."""
    if not (others := relatives(alignment, profile)):
        return own
    total = _QUERY_WEIGHT * confidence(own) ** 2
    maps, embedding = (part.float().mul_(total) for part in own)
    for features in sequence_features(model, *others, positions=positions):
        weight = confidence(features) ** 2
        maps.add_(features.maps, alpha=weight)
        embedding.add_(features.embedding, alpha=weight)
        total += weight
    levels = maps.div_(total).round_().to(torch.int8)
    return SequenceFeatures(levels, embedding.div_(total).half())


def is_unsure(features: SequenceFeatures) -> bool:
    """Tell whether ESM-2 needs help, on a chain long enough to have distant pairs."""
    return 0 < confidence(features) < _SURE


def confidence(features: SequenceFeatures) -> float:
    """Average ESM-2's own probabilities of its best L/2 medium or long contacts."""
    chances = (features.maps[-1] / LEVELS_PER_LOGIT).sigmoid()
    distant = chances.triu(SEPARATIONS["medium"][0]).flatten()
    return distant.topk(max(len(chances) // 2, 1)).values.mean().item()


def relatives(alignment: Alignment, profile: Profile) -> list[str]:
    """Return the consensus, and a typical homologue unlike both it and the query.

    The consensus fills its gaps, so that every position stays in its place.
    """
    rows, columns = alignment.rows, np.arange(len(alignment.query))
    shares = np.full((len(columns), len(LETTERS)), _PSEUDOCOUNT)
    shares[:, :GAP] += profile.frequencies[:, :GAP]
    shares[columns, rows[0]] += 2 * _PSEUDOCOUNT  # The query settles ties.
    consensus = shares.argmax(1).astype(np.uint8)
    chosen = [rows[0], consensus]
    if len(rows) <= _MOST_ROWS_FOR_A_HOMOLOGUE:
        order = np.argsort(-np.log(shares)[columns, rows].sum(1), kind="stable")
        typical = rows[order[: max(len(rows) // 2, 3)]]
        filled = np.where(typical < GAP, typical, consensus)
        likeness = np.maximum(*((filled == row).sum(1) for row in chosen))
        chosen.append(filled[likeness.argmin()])
    return [*dict.fromkeys(map(decode, chosen))][1:]
