"""EPC-map's graph features as the paper computed them: with networkx."""

from collections import Counter
from statistics import fmean
from typing import Any

import networkx as nx
import numpy as np

from contactfold.featurization.labels import LabelledDecoy
from contactfold.protein.local import HELIX


def whole_graph(decoy: LabelledDecoy) -> Any:
    """Join the residues that are under 8 Å apart, and label them."""
    graph: Any = nx.Graph()
    for i in range(len(decoy.bonds)):
        graph.add_node(
            i, **{name: values[i].item() for name, values in decoy.nodes.items()}
        )
    for i, j in np.argwhere(np.triu(decoy.edges["distance"] < 8, 1)).tolist():
        graph.add_edge(
            i, j, **{name: one[i, j].item() for name, one in decoy.edges.items()}
        )
    return graph


def neighbourhood(graph: Any, i: int) -> set[int]:
    """Return the residues that face the same way as i, and all that touch those."""
    steps = (-4, 0, 4) if graph.nodes[i]["state"] == HELIX else range(-2, 3)
    facing = {i + step for step in steps if i + step in graph}
    return facing.union(*(graph[one] for one in facing))


def graph_features(graph: Any, i: int, j: int) -> dict[str, float]:
    """Measure a contact's two graphs, under our names. Histograms are left out."""
    members = {
        "shared": neighbourhood(graph, i) & neighbourhood(graph, j),
        "immediate": {*graph[i], *graph[j]},
    }
    found: dict[str, float] = {}
    for kind, nodes in members.items():
        part = graph.subgraph(nodes).copy()
        centralities = {
            "degree": nx.degree_centrality(part),
            "closeness": nx.closeness_centrality(part),
            "betweenness": nx.betweenness_centrality(part),
        }
        own = _shape(part) | _labels(part)
        for name, by_node in centralities.items():
            own[f"topology.mean_{name}"] = fmean(by_node.values())
            if kind == "shared":
                found |= {
                    f"single_node.{name}_i": by_node[i],
                    f"single_node.{name}_j": by_node[j],
                }
        found |= {f"{kind}.{name}": value for name, value in own.items()}
    return found


def _shape(graph: Any) -> dict[str, float]:
    reaches = [
        max(steps.values()) for _, steps in nx.all_pairs_shortest_path_length(graph)
    ]
    values = np.linalg.eigvalsh(nx.to_numpy_array(graph))
    return {
        "topology.nodes": len(graph),
        "topology.edges": graph.number_of_edges(),
        "topology.radius": min(reaches),
        "topology.diameter": max(reaches),
        "topology.mean_eccentricity": fmean(reaches),
        "topology.end_points": sum(degree == 1 for _, degree in graph.degree),
        "topology.mean_clustering": nx.average_clustering(graph),
        "spectrum.largest_eigenvalue": values[-1],
        "spectrum.second_eigenvalue": values[-2],
        "spectrum.distinct_eigenvalues": len(set(values.round(6))),
        "spectrum.absolute_eigenvalues": np.abs(values).sum(),
        "spectrum.squared_eigenvalues": values @ values,
    }


def _labels(graph: Any) -> dict[str, float]:
    found = {"edges.information": graph.size("information")}
    for label in ("solvation", "from_centre", "conservation", "donor", "acceptor"):
        found[f"nodes.{label}"] = fmean(value for _, value in graph.nodes(label))
    for label in ("class", "state", "exposed"):
        own = dict(graph.nodes(label))
        shares = np.array([*Counter(own.values()).values()]) / len(own)
        found[f"nodes.{label}_entropy"] = -shares @ np.log(shares)
        unlike = [sum(own[a] != own[b] for b in graph[a]) for a in graph]
        found[f"nodes.{label}_impurity"] = fmean(unlike)
        found[f"edges.{label}_impurity"] = fmean(
            own[a] != own[b] for a, b in graph.edges
        )
    return found
