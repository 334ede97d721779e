"""`fusion`: ESM-2 and the pair network, from a family to a distogram."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from contactfold import progress
from contactfold.classification.covariation import Covariation, covariation
from contactfold.classification.features import sequence_features
from contactfold.classification.network import (
    Evidence,
    PairNetwork,
    contact_log_odds,
)
from contactfold.classification.readers import PAIR_CHANNELS
from contactfold.classification.relatives import is_unsure, with_relatives
from contactfold.classification.windows import CHAIN_GAP, CLOSE_UP_PAST, reach, windows
from contactfold.devices import choose_device, mixed_precision
from contactfold.language_model import loading
from contactfold.options import Device, Model, NumberType
from contactfold.protein.alignment import Alignment, Profile
from contactfold.protein.alphabet import encode
from contactfold.protein.chains import ONE_CHAIN, Chains
from contactfold.protein.contacts import pairs_in_range
from contactfold.protein.distogram import TORSION_BINS, Distogram

# The distogram keeps a pair if it has this chance of lying within 20 Å.
_LEAST_NEAR = 0.1
_PAIRS_AT_ONCE = 2**15
# The small model's share. Knowing less, it has learnt to lean on the alignment.
_SECOND_OPINION = 0.3


@dataclass(frozen=True)
class Fusion:
    """The loaded models. Safe to share between threads."""

    model: Model
    network: PairNetwork
    device: torch.device
    number_type: NumberType

    @classmethod
    def load(cls, model: Model, device_name: Device, number_type: NumberType) -> Fusion:
        """Load the shipped network, and ESM-2 from the hub or its cache."""
        device = choose_device(device_name)
        if number_type is NumberType.AUTO:
            number_type = loading.fastest_number_type(device)
        loading.shared(model, device, number_type)
        return cls(model, PairNetwork.shipped().to(device), device, number_type)

    @torch.inference_mode()
    def predict(
        self, alignment: Alignment, chains: Chains = ONE_CHAIN
    ) -> tuple[NDArray[np.float32], Distogram, Profile | None]:
        """Return contact probabilities, symmetric [L, L], and what comes with them."""
        length = len(alignment.query)
        places = np.arange(length) + CHAIN_GAP * chains.indices(length)
        positions = torch.from_numpy(places).to(self.device)
        band, torsions, profile = self._blended(alignment, positions)
        score = np.eye(length, dtype=np.float32)
        pairs = torch.from_numpy(np.argwhere(pairs_in_range(length, 1, reach(length))))
        kept = []
        for chunk in progress.track("distogram", pairs.split(_PAIRS_AT_ONCE)):
            i, j = chunk.numpy().T
            entries = band[i, j - i]
            logits = self.network.distance_logits(*entries.unbind(1))
            score[i, j] = score[j, i] = contact_log_odds(logits).sigmoid().cpu().numpy()
            near = logits.softmax(-1)[:, -1] <= 1 - _LEAST_NEAR
            angles = self.network.orientation_logits(*entries[near].unbind(1))
            kept.append(
                (
                    chunk[near.cpu()].int().numpy(),
                    *map(_probabilities, (logits[near], *angles)),
                )
            )
        near_pairs, distance, omega, theta, phi = map(
            np.concatenate, zip(*kept, strict=True)
        )
        distogram = Distogram(
            near_pairs, distance, omega, theta, phi, _probabilities(torsions)
        )
        return score, distogram, profile

    def _blended(
        self, alignment: Alignment, positions: Tensor
    ) -> tuple[Tensor, Tensor, Profile | None]:
        """Average the windows, trusting each least near its cut ends.

        Returns:
            The pair table's entries (i, j) and (j, i) at [i, j - i], so
            [L, reach + 1, 2, channels]; the torsions' logits [L, 2, bins]; and the
            profile, if one window saw it all.
        """
        length, profile = len(alignment.query), None
        spans, farthest = windows(length), reach(length)
        trust = torch.zeros(len(spans), length + farthest, device=self.device)
        for own, span in zip(trust, spans, strict=True):
            rising = torch.arange(1, span.stop - span.start + 1, device=self.device)
            own[span] = torch.minimum(rising, rising.flip(0)) / len(rising)
        band = trust.new_zeros(length, farthest + 1, 2, PAIR_CHANNELS)
        torsions = trust.new_zeros(length, 2, TORSION_BINS)
        for own, span in zip(trust, spans, strict=True):
            part = alignment if span == slice(0, length) else alignment.within(span)
            family = covariation(part.rows, self.device)
            if family and part is alignment:
                profile = family.profile()
            table, angles = self._encode(
                part, family, positions[span] - positions[span.start]
            )
            torsions[span] += angles * (own / trust.sum(0))[span, None, None]
            for offset in range(min(farthest + 1, len(table))):
                rows = slice(span.start, span.stop - offset)
                joint = trust[:, rows] * trust[:, span.start + offset : span.stop]
                share = own[rows] * own[span.start + offset : span.stop] / joint.sum(0)
                both = [table.diagonal(sign * offset).T for sign in (1, -1)]
                band[rows, offset].addcmul_(torch.stack(both, 1), share[:, None, None])
        return band, torsions, profile

    def _encode(
        self, alignment: Alignment, family: Covariation | None, positions: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Run one window. A second opinion is sought where ESM-2 is unsure."""
        sequence = alignment.query
        codes = torch.from_numpy(encode(sequence)).to(self.device, torch.int64)
        may_ask = family if len(sequence) <= CLOSE_UP_PAST else None

        def gather(model: Model) -> tuple[Evidence, bool]:
            esm = loading.shared(model, self.device, self.number_type)
            [own] = sequence_features(esm, sequence, positions=positions)
            if may_ask is None or not is_unsure(own):
                return Evidence(model, own, codes, positions, family), False
            helped = with_relatives(esm, own, alignment, may_ask.profile(), positions)
            return Evidence(model, helped, codes, positions, family), True

        first, unsure = gather(self.model)
        second = (
            gather(Model.SMALL)[0] if unsure and self.model is Model.LARGE else None
        )
        quick = self.number_type is not NumberType.FLOAT32
        with mixed_precision(self.device, enabled=quick):
            read = self.network.alignment(family) if family else None
            table, torsions = self.network.encode(first, read)
            if second:
                other = self.network.encode(second, read)[0]
                table = table.float().lerp_(other.float(), _SECOND_OPINION)
        return table, torsions


def _probabilities(logits: Tensor) -> NDArray[np.float16]:
    return logits.softmax(-1).half().cpu().numpy()
