"""A contact's graph, for people to look at."""

import networkx
import numpy as np

from contactfold.featurization.groups import KINDS
from contactfold.featurization.labels import LabelledDecoy
from contactfold.options import Graph


def as_networkx(
    decoy: LabelledDecoy, sequence: str, kind: Graph, i: int, j: int
) -> networkx.Graph[int]:
    """Label the graph of the pair `i` and `j`. They count from 0, and nodes from 1."""
    members = np.flatnonzero(decoy.members(kind, np.array([[i, j]]))[0]).tolist()
    graph: networkx.Graph[int] = networkx.Graph(kind=str(kind))
    for a in members:
        labels = {name: values[a].item() for name, values in decoy.nodes.items()}
        labels |= {name: KINDS[name][labels[name]] for name in ("class", "state")}
        graph.add_node(a + 1, residue=sequence[a], **labels)
        for b in members:
            if b < a and decoy.touching[a, b]:
                labels = {
                    name: values[a, b].item() for name, values in decoy.edges.items()
                }
                graph.add_edge(b + 1, a + 1, separation=a - b, **labels)
    return graph
