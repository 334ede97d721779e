"""The shape of many small graphs, measured as networkx would."""

import numpy as np
from numpy.typing import NDArray

from contactfold.folding.secondary import Mask
from contactfold.kernels import inlined, kernel
from contactfold.protein.geometry import Floats

TOPOLOGY = (
    *("nodes", "edges", "mean_degree", "mean_closeness", "mean_betweenness"),
    *("radius", "diameter", "mean_eccentricity", "end_points", "mean_clustering"),
)
SPECTRUM = (
    *("largest_eigenvalue", "second_eigenvalue", "distinct_eigenvalues"),
    *("absolute_eigenvalues", "squared_eigenvalues"),
)
CENTRALITIES = ("degree", "closeness", "betweenness")
SAME_EIGENVALUE = 1e-6

Integers = NDArray[np.int64]
_SHAPE_SIZE = len(TOPOLOGY) + len(SPECTRUM)


@kernel
def measure_graphs(
    touching: Mask, members: Mask, pairs: Integers, edge_labels: Floats
) -> tuple[Floats, Floats, Floats]:
    """Measure the subgraph that each row of `members` [n, L] picks out.

    Args:
        touching: [L, L]: the whole graph.
        members: See above. Each holds its own pair.
        pairs: [n, 2].
        edge_labels: [L, L, labels].

    Returns:
        `TOPOLOGY` and `SPECTRUM` [n, 15]; the pair's `CENTRALITIES` [n, 2, 3]; and
        the labels' sums over the edges [n, labels].
    """
    shapes = np.zeros((len(pairs), _SHAPE_SIZE), np.float32)
    centralities = np.zeros((len(pairs), 2, 3), np.float32)
    sums = np.zeros((len(pairs), edge_labels.shape[2]), np.float32)
    for graph in range(len(pairs)):
        nodes = np.flatnonzero(members[graph])
        size = len(nodes)
        adjacency, degrees = np.zeros((size, size)), np.zeros(size, np.int64)
        neighbours = np.empty((size, size), np.int64)
        for a in range(size):
            for b in range(size):
                if touching[nodes[a], nodes[b]]:
                    adjacency[a, b], neighbours[a, degrees[a]] = 1, b
                    degrees[a] += 1
                    for label in range(sums.shape[1] if a < b else 0):
                        sums[graph, label] += edge_labels[nodes[a], nodes[b], label]
        steps, routes = _shortest_paths(neighbours, degrees)
        closeness = _topology(adjacency, neighbours, degrees, steps, shapes[graph])
        _spectrum(adjacency, shapes[graph, len(TOPOLOGY) :])
        for end in range(2):
            own = np.searchsorted(nodes, pairs[graph, end])
            centralities[graph, end, 0] = degrees[own] / (size - 1)
            centralities[graph, end, 1] = closeness[own]
            centralities[graph, end, 2] = _betweenness(steps, routes, own)
    return shapes, centralities, sums


@inlined
def _shortest_paths(
    neighbours: Integers, degrees: Integers
) -> tuple[Integers, np.ndarray]:
    """Return each pair's distance, -1 if there is none, and its number of routes."""
    size = len(degrees)
    steps, routes = np.full((size, size), -1), np.zeros((size, size))
    queue = np.empty(size, np.int64)
    for source in range(size):
        steps[source, source], routes[source, source] = 0, 1
        queue[0], taken, found = source, 0, 1
        while taken < found:
            node = queue[taken]
            taken, further = taken + 1, steps[source, node] + 1
            for place in range(degrees[node]):
                other = neighbours[node, place]
                if steps[source, other] < 0:
                    steps[source, other], queue[found] = further, other
                    found += 1
                onward = steps[source, other] == further
                routes[source, other] += onward * routes[source, node]
    return steps, routes


@inlined
def _topology(
    adjacency: np.ndarray,
    neighbours: Integers,
    degrees: Integers,
    steps: Integers,
    out: Floats,
) -> np.ndarray:
    """Fill in `TOPOLOGY`, and return each node's closeness."""
    size, passed, clustering = len(degrees), 0, 0.0
    closeness, eccentricity = np.zeros(size), np.zeros(size)
    for a in range(size):
        reached = far = triangles = 0
        for b in range(size):
            reached, far = reached + (steps[a, b] > 0), far + max(steps[a, b], 0)
            eccentricity[a] = max(eccentricity[a], steps[a, b])
        for first in range(degrees[a]):
            for second in range(first):
                triangles += adjacency[neighbours[a, first], neighbours[a, second]]
        closeness[a] = reached**2 / max(far * (size - 1), 1)
        clustering += 2 * triangles / max(degrees[a] * (degrees[a] - 1), 1)
        passed += far - reached  # Every inner node of a path lends betweenness.
    out[0], out[1], out[2] = size, degrees.sum() / 2, degrees.mean() / (size - 1)
    out[3], out[4] = closeness.mean(), passed / size / max((size - 1) * (size - 2), 1)
    out[5], out[6], out[7] = eccentricity.min(), eccentricity.max(), eccentricity.mean()
    out[8], out[9] = (degrees == 1).sum(), clustering / size
    return closeness


@inlined
def _spectrum(adjacency: np.ndarray, out: Floats) -> None:
    values = np.linalg.eigvalsh(adjacency)
    out[0], out[1] = values[-1], values[-2]
    out[2] = 1 + (values[1:] - values[:-1] > SAME_EIGENVALUE).sum()
    out[3], out[4] = np.abs(values).sum(), (values * values).sum()


@inlined
def _betweenness(steps: Integers, routes: np.ndarray, own: int) -> float:
    size, through = len(steps), 0.0
    for a in range(size):
        for b in range(a):
            before, after = steps[own, a], steps[own, b]
            if before > 0 and after > 0 and before + after == steps[a, b]:
                through += routes[own, a] * routes[own, b] / routes[a, b]
    return 2 * through / max((size - 1) * (size - 2), 1)
