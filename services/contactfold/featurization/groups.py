"""The seven groups of features. Each maps names to columns [contacts]."""

from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement, pairwise

import numpy as np
from numpy.typing import NDArray

from contactfold.featurization.labels import LabelledDecoy, Labels
from contactfold.featurization.topology import (
    CENTRALITIES,
    SPECTRUM,
    TOPOLOGY,
    measure_graphs,
)
from contactfold.folding.secondary import Mask
from contactfold.options import Graph
from contactfold.protein.alphabet import AMINO_ACIDS, encode
from contactfold.protein.chemistry import CLASS_NAMES
from contactfold.protein.features import ContactFeatures
from contactfold.protein.geometry import Floats
from contactfold.protein.local import STATE_NAMES

Pairs = NDArray[np.int64]

KINDS = {"class": CLASS_NAMES, "state": STATE_NAMES, "exposed": ("buried", "exposed")}
"""The node labels that take one of a few values."""
_SEPARATION_EDGES = (8, 10, 12, 15, 18, 21, 24, 28, 32, 37, 43, 50, 60, 72, 86, 104)
_LENGTH_EDGES = (60, 80, 100, 125, 150)
_NODE_EDGES = {
    "element_length": (4, 8, 14),
    "element_span": (7, 13, 21),
    "element_buried": (2, 5),
    "element_exposed": (3, 7),
    "solvation": (-0.2, 0.1, 0.4),
    "conservation": (0.3, 0.6),
}
_NODE_MEANS = ("solvation", "from_centre", "conservation", "conservation_around")
_EDGE_EDGES = {"information": (0.0, 0.02, 0.08), "potential": (-0.2, 0.0, 0.15)}


def contact_features(
    decoy: LabelledDecoy, sequence: str, ensemble: tuple[Floats, Floats]
) -> ContactFeatures:
    """Describe `decoy.contacts`. `ensemble` is each distance's mean and deviation."""
    pairs = decoy.contacts
    groups = {"pairwise": _pairwise(decoy, pairs, ensemble)}
    edge_labels = _edge_labels(decoy)
    stacked = np.stack([*edge_labels.values()], -1, dtype=np.float32)
    for graph in (Graph.SHARED, Graph.IMMEDIATE):
        members = decoy.members(graph, pairs)
        shapes, centralities, sums = measure_graphs(
            decoy.touching, members, pairs, stacked
        )
        shape = dict(zip(TOPOLOGY + SPECTRUM, shapes.T, strict=True))
        over_edges = dict(zip(edge_labels, sums.T, strict=True))
        groups[f"{graph}.topology"] = {name: shape[name] for name in TOPOLOGY}
        groups[f"{graph}.spectrum"] = {name: shape[name] for name in SPECTRUM}
        groups[f"{graph}.nodes"] = _node_statistics(decoy, members, over_edges)
        groups[f"{graph}.edges"] = {
            name: summed if name == "information" else summed / shape["edges"]
            for name, summed in over_edges.items()
        }
        if graph is Graph.SHARED:
            groups["single_node"] = dict(_single_nodes(decoy, pairs, centralities))
    groups["protein"] = {
        name: np.full(len(pairs), value)
        for name, value in _whole_protein(decoy, sequence).items()
    }
    names = tuple(f"{group}.{name}" for group in groups for name in groups[group])
    columns = [column for group in groups.values() for column in group.values()]
    places = np.pad(pairs.astype(np.int32), [(0, 0), (1, 0)])
    return ContactFeatures(places, np.stack(columns, 1, dtype=np.float32), names)


def _pairwise(
    decoy: LabelledDecoy, pairs: Pairs, ensemble: tuple[Floats, Floats]
) -> Labels:
    (i, j), columns = pairs.T, {}
    for label, names in KINDS.items():
        low, high = np.sort(decoy.nodes[label][pairs]).T
        for a, b in combinations_with_replacement(range(len(names)), 2):
            columns[f"{names[a]}_{names[b]}"] = (low == a) & (high == b)
    return {
        **columns,
        **_binned("separation", j - i, _SEPARATION_EDGES),
        "i_accepts": decoy.bonds[i, j],
        "i_donates": decoy.bonds[j, i],
        "from_n_terminus": np.log1p(i),
        "from_c_terminus": np.log(len(decoy.bonds) - j),
        **{label: values[i, j] for label, values in decoy.edges.items()},
        "ensemble_distance": ensemble[0][i, j],
        "ensemble_deviation": ensemble[1][i, j],
        **{
            f"{label}_{end}": decoy.nodes[label][residues]
            for label in ("accessibility", "solvation")
            for end, residues in zip("ij", (i, j), strict=True)
        },
    }


def _single_nodes(
    decoy: LabelledDecoy, pairs: Pairs, centralities: Floats
) -> Iterator[tuple[str, np.ndarray]]:
    for place, end in enumerate("ij"):
        for name, column in zip(CENTRALITIES, centralities[:, place].T, strict=True):
            yield f"{name}_{end}", column
        for label in ("conservation", "conservation_around"):
            yield f"{label}_{end}", decoy.nodes[label][pairs[:, place]]


def _node_statistics(decoy: LabelledDecoy, members: Mask, over_edges: Labels) -> Labels:
    nodes, sizes = decoy.nodes, members.sum(1)
    labels = {name: nodes[name] for name in (*_NODE_MEANS, "donor", "acceptor")}
    labels["unbonded"] = ~np.logical_or(nodes["donor"], nodes["acceptor"])
    for label, names in KINDS.items():
        labels |= {name: nodes[label] == value for value, name in enumerate(names)}
    for label, edges in _NODE_EDGES.items():
        labels |= _binned(label, nodes[label], edges)
    sums = np.array([*labels.values()], np.float32) @ members.T
    means = dict(zip(labels, sums / sizes, strict=True))
    for label, names in KINDS.items():
        shares = np.array([means[name] for name in names])
        means[f"{label}_entropy"] = -(shares * np.log(shares.clip(1e-9))).sum(0)
        means[f"{label}_impurity"] = 2 * over_edges[f"{label}_impurity"] / sizes
    return means


def _edge_labels(decoy: LabelledDecoy) -> Labels:
    labels = {
        f"{label}_impurity": np.not_equal.outer(decoy.nodes[label], decoy.nodes[label])
        for label in KINDS
    }
    for label, edges in _EDGE_EDGES.items():
        labels |= _binned(label, decoy.edges[label], edges)
    return labels | {"information": decoy.edges["information"]}


def _whole_protein(decoy: LabelledDecoy, sequence: str) -> Labels:
    codes, states = encode(sequence), decoy.nodes["state"]
    return {
        **{name: np.mean(codes == code) for code, name in enumerate(AMINO_ACIDS)},
        **{name: np.mean(states == code) for code, name in enumerate(STATE_NAMES)},
        **_binned("length", np.array(len(sequence)), _LENGTH_EDGES),
    }


def _binned(label: str, values: np.ndarray, edges: Sequence[float]) -> Labels:
    """Give one flag for each bin, named after its lower edge."""
    bins = {f"{label}_below_{edges[0]}": values < edges[0]}
    for low, high in pairwise([*edges, np.inf]):
        bins[f"{label}_from_{low}"] = (low <= values) & (values < high)
    return bins
