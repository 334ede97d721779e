"""The labelled contacts of one chain's training decoys."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from contactfold.decoys.protocol import shipped_weights
from contactfold.featurization.groups import contact_features
from contactfold.featurization.labels import LabelledDecoy
from contactfold.featurization.stage import distance_moments
from contactfold.options import Method, Settings
from contactfold.pipeline.course import Course
from contactfold.pipeline.decoy_recipes import couplings
from contactfold.pipeline.stages import Embedded
from contactfold.protein.distogram import CONTACT_ANGSTROMS
from contactfold.protein.features import ContactFeatures
from contactfold.protein.geometry import Floats, contact_distances
from contactfold.protein.target import Target
from training.energy.decoy_sets import DecoySet
from training.energy.subjects import ONE_CORE, Subject

# The best few decoys are described, against an ensemble of the size that users get.
_DESCRIBED, _ENSEMBLE = 4, 20
_NATIVE_DRAWN, _OTHERS_DRAWN = 50, 150


class Sample(NamedTuple):
    """One chain.

    Attributes:
        drawn: [up to 200, features]: contacts from every bias, undersampled.
        is_native: [up to 200].
        unbiased: All the contacts of its best unbiased decoys.
        distances: [L, L]: the native's.
    """

    drawn: Floats
    is_native: NDArray[np.bool_]
    unbiased: ContactFeatures
    distances: Floats


def sample_of(subject: Subject, decoys: DecoySet) -> Sample:
    """Describe the lowest-energy decoys, and draw from their contacts."""
    sequence, parts = subject.chain.sequence, []
    target, course = Target("", subject.alignment), Course(Embedded(ONE_CORE))
    information = couplings(target, Method.MI, Settings(), course)
    for atoms, terms in zip(decoys.atoms, decoys.terms, strict=True):
        best = atoms[np.argsort(terms @ shipped_weights().ranking)[:_ENSEMBLE]]
        moments = distance_moments(best, sequence)
        labelled = (
            LabelledDecoy.of(one, sequence, subject.profile, information)
            for one in best[:_DESCRIBED]
        )
        parts.append(
            ContactFeatures.joined(
                [contact_features(one, sequence, moments) for one in labelled]
            )
        )
    distances = contact_distances(subject.chain.atoms, sequence)
    values = np.concatenate([part.values for part in parts])
    is_native = np.concatenate([are_native(part, distances) for part in parts])
    order = np.random.default_rng(len(values)).permutation(len(values))
    drawn = np.append(
        order[is_native[order]][:_NATIVE_DRAWN],
        order[~is_native[order]][:_OTHERS_DRAWN],
    )
    return Sample(values[drawn], is_native[drawn], parts[0], distances)


def are_native(features: ContactFeatures, distances: Floats) -> NDArray[np.bool_]:
    """Label each row."""
    return np.asarray(distances[*features.places[:, 1:].T] < CONTACT_ANGSTROMS)
