"""Trains the local predictor."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from contactfold.classification.local.network import (
    RECALLED,
    TORSION_STATES,
    LocalNetwork,
    Outlook,
    Residues,
    weight_file,
)
from contactfold.classification.local.predictor import residues_of
from contactfold.devices import mixed_precision
from contactfold.protein.alignment import Profile
from contactfold.protein.alphabet import GAP, encode
from training.chains import Chain, read_chains, read_families
from training.descent import descend, ship, shuffled_batches
from training.evidence import best_profile, some_profile
from training.local.embeddings import embeddings
from training.local.labels import Labels, labels_of, nearest_states, torsion_clusters
from training.reserve import reserved_families, unrelated
from training.workers import single_core_workers

_log = logging.getLogger(__name__)

_EPOCHS, _RATE = 4, 4e-3
_RESIDUES_PER_BATCH, _LENGTH_STEP = 2560, 32
_BARE_SHARE = {True: 0.4, False: 0.15}


@dataclass(frozen=True)
class Lessons:
    """Everything that is known of each chain, by its name."""

    labels: Mapping[str, Labels]
    embeddings: Mapping[str, Tensor] | None

    def losses(
        self, network: LocalNetwork, chains: Sequence[Chain], profiles: list[Profile]
    ) -> dict[str, Tensor]:
        """Return each output's mean loss, and the share of states that are right."""
        residues = self._batch(chains, profiles)
        present, centres = residues.codes != GAP, network.centres.numpy()
        own = [self.labels[chain.name] for chain in chains]
        states, traits, counts, _ = (
            torch.from_numpy(np.concatenate(part)) for part in zip(*own, strict=True)
        )
        drawn = [torch.from_numpy(nearest_states(one.torsions, centres)) for one in own]
        before = [
            functional.pad(one, (RECALLED, 0), value=TORSION_STATES) for one in drawn
        ]
        recalled = torch.cat([one[:-1].unfold(0, RECALLED, 1) for one in before])
        with mixed_precision(torch.device("cpu")):
            outlook: Outlook = network(residues)
            rows = present.new_zeros(*present.shape, RECALLED, dtype=torch.int64)
            rows[present] = recalled
            logits = network.torsion_logits(
                outlook.context, functional.embedding(rows, network.state_table())
            )
        known, (mean, spread) = ~traits.isnan(), outlook.burial[present].unbind(-1)
        guessed = outlook.states[present]
        return {
            "torsions": functional.cross_entropy(logits[present], torch.cat(drawn)),
            "states": functional.cross_entropy(guessed, states.long()),
            "traits": 3
            * functional.binary_cross_entropy_with_logits(
                outlook.traits[present][known], traits[known]
            ),
            "burial": functional.gaussian_nll_loss(mean, counts, spread**2),
            "right": (guessed.argmax(-1) == states).float().mean(),
        }

    def _batch(self, chains: Sequence[Chain], profiles: list[Profile]) -> Residues:
        length = _padded_length(max(chains, key=lambda chain: len(chain.sequence)))

        def stacked(parts: list[Tensor], fill: int = 0) -> Tensor:
            longest = parts[0].new_zeros(length, *parts[0].shape[1:])
            return pad_sequence([*parts, longest], True, fill)[:-1]

        sequences = (chain.sequence for chain in chains)
        each = [*map(residues_of, sequences, profiles, strict=True)]
        known = self.embeddings
        return Residues(
            stacked([one.codes[0] for one in each], GAP),
            stacked([one.frequencies[0] for one in each]),
            torch.cat([one.neff for one in each]),
            stacked([known[chain.name] for chain in chains]).float() if known else None,
        )


def train_both(data: Path, work: Path) -> None:
    """Make both sets of weights, side by side."""
    with single_core_workers() as workers:
        list(workers.map(partial(train, data, work), (True, False)))


def train(data: Path, work: Path, with_language_model: bool) -> None:
    """Make one set of weights, and report on the validation chains."""
    every = read_chains(data, "train") + read_families(data, "train")
    chains = unrelated(every, reserved_families(data))
    validation, output = (
        read_chains(data, "validation"),
        weight_file(with_language_model),
    )
    _log.info("%d of %d chains are unrelated to the reserve", len(chains), len(every))
    lessons = Lessons(
        {chain.name: labels_of(chain) for chain in chains + validation},
        embeddings(chains + validation, work / "embeddings.safetensors")
        if with_language_model
        else None,
    )
    network = untrained(chains, lessons)
    fit(network, chains, lessons, _EPOCHS, work / output.name)
    ship(network, output)
    kinds: dict[str, Callable[[Chain], Profile]] = {
        "profiles": best_profile,
        "bare": lambda chain: Profile.of_query(chain.sequence),
    }
    for kind, profile_of in kinds.items():
        with torch.no_grad():
            each = [lessons.losses(network, [c], [profile_of(c)]) for c in validation]
        means = {
            key: round(float(np.mean([e[key] for e in each])), 3) for key in each[0]
        }
        _log.info("%s on %s: %s", output.stem, kind, means)


def untrained(chains: Sequence[Chain], lessons: Lessons) -> LocalNetwork:
    """Make a network, with the tables that are counted rather than learnt."""
    torch.manual_seed(0)
    network = LocalNetwork(lessons.embeddings is not None)
    centres, spreads = torsion_clusters([lessons.labels[c.name] for c in chains])
    sums = np.ones((GAP + 2, GAP))
    for chain in chains:
        if chain.profile is not None:
            np.add.at(sums, encode(chain.sequence), chain.profile)
    network.substitutions[:] = torch.from_numpy(sums / sums.sum(1, keepdims=True))[:GAP]
    network.centres[:], network.spreads[:] = map(torch.from_numpy, (centres, spreads))
    return network


def fit(
    network: LocalNetwork,
    chains: Sequence[Chain],
    lessons: Lessons,
    epochs: int,
    state_file: Path,
) -> None:
    """Show each chain once an epoch, with another kind of profile each time."""
    batches = shuffled_batches(chains, _padded_length, _RESIDUES_PER_BATCH, epochs)
    bare_share = _BARE_SHARE[lessons.embeddings is not None]

    def loss_at(step: int) -> Tensor:
        rng = np.random.default_rng(step)
        profiles = [some_profile(chain, bare_share, rng) for chain in batches[step]]
        losses = lessons.losses(network, batches[step], profiles)
        return torch.stack([losses[key] for key in losses if key != "right"]).sum()

    descend(network, loss_at, len(batches), _RATE, state_file)


def _padded_length(chain: Chain) -> int:
    """Torch is quickest on a few shapes that recur."""
    return -(-len(chain.sequence) // _LENGTH_STEP) * _LENGTH_STEP
