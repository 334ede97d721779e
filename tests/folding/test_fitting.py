"""Each fit finds what was planted in made-up data."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
import torch

from contactfold.classification.cmappro.stack import Statics, Windows, top_logits
from contactfold.classification.local.predictor import local_structure, residues_of
from contactfold.decoys.energy import RESTRAINTS, STERICS, TERMS
from contactfold.folding.backbone import built
from contactfold.protein.alignment import Profile
from contactfold.protein.geometry import CA
from contactfold.protein.local import HELIX
from tests.samples import UBIQUITIN, random_sequence, random_torsions
from training.chains import Chain
from training.cmappro.growing import Lesson, grown
from training.energy.tables import count_potentials
from training.energy.weights import Trials, telling_weights
from training.local.course import Lessons, fit, untrained
from training.local.labels import labels_of
from training.reserve import unrelated


def test_the_local_predictor_learns_which_letter_is_helical(tmp_path):
    rng, chains = np.random.default_rng(0), []
    for number in range(12):
        helical = np.repeat(rng.random(3) < 0.5, 10)
        angles = np.where(helical[:, None], [-60, -45, 180], [-120, 130, 180])
        atoms = built(np.radians(angles + rng.normal(0, 3, (30, 3)), dtype=np.float32))
        chains.append(Chain(str(number), "".join(np.where(helical, "A", "V")), atoms))
    lessons = Lessons({chain.name: labels_of(chain) for chain in chains}, None)
    network = untrained(chains, lessons)
    fit(network, chains, lessons, 90, tmp_path / "state")
    query = "V" * 10 + "A" * 10 + "V" * 10
    local = local_structure(network, residues_of(query, Profile.of_query(query)), 0)
    assert (local.states.argmax(1) == HELIX)[[5, 15, 25]].tolist() == [
        False,
        True,
        False,
    ]
    psi = np.degrees(np.median(local.torsions[:, [5, 15], 1], axis=0))
    assert psi == pytest.approx([130, -45], abs=10)


def test_the_reserves_relatives_are_left_out():
    near, far = (
        Chain("near", UBIQUITIN[5:], None),
        Chain("far", random_sequence(76), None),
    )
    assert unrelated([near, far], [replace(near, sequence=UBIQUITIN)]) == [far]


def test_the_tables_follow_the_chains():
    chains = [
        Chain(
            "", random_sequence(length, length), built(random_torsions(length, length))
        )
        for length in range(30, 90, 2)
    ]
    tables = count_potentials(chains)
    radii = [
        np.sqrt(c.atoms[:, CA].var(0).sum()) / tables.radius(len(c.sequence))
        for c in chains
    ]
    assert np.median(radii) == pytest.approx(1, abs=0.1)
    fullest = np.unravel_index(tables.ramachandran[0].argmax(), (36, 36))
    assert np.array(fullest) * 10 - 175 == pytest.approx([-60, -45], abs=10)


def test_regression_weighs_the_terms_that_tell():
    rng = np.random.default_rng(0)
    terms = rng.normal(size=(40, 30, len(TERMS))) + rng.normal(
        0, 9, (40, 1, len(TERMS))
    )
    quality = 2 * terms[..., 10] - terms[..., 3] + rng.normal(0, 9, (40, 1))
    weights = telling_weights(Trials(terms, quality), np.ones(len(TERMS), np.float32))
    assert weights[10] / weights[3] == pytest.approx(-2, rel=0.05)
    assert (
        np.abs(np.delete(weights, [3, 10, RESTRAINTS, STERICS])).max()
        < 0.05 * weights[3]
    )


def test_a_stack_learns_contacts_that_its_features_mark():
    def lesson(seed):
        marked = (
            torch.rand(40, 40, generator=torch.Generator().manual_seed(seed)) < 0.05
        )
        marked = marked | marked.T
        registers = marked[..., None].expand(40, 40, 4).float()
        statics = Statics(
            torch.zeros(40, 25), torch.zeros(40).long(), torch.zeros(0, 0, 3), registers
        )
        return Lesson(Windows.of(statics), np.where(marked, 5, 20).astype(np.float32))

    levels, unseen = [*islice(grown([*map(lesson, range(60))], 0), 2)], lesson(99)
    assert unseen.precision(top_logits(levels, unseen.windows)) == 1
