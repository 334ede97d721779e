"""The quality of decoys, and the cost of them and of their features."""

import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from statistics import fmean

import numpy as np

import contactfold
from benchmarks.bench import Bench, Row, seconds_of
from benchmarks.cases import ENGINE, Case, cases_of, nearest_in_length
from benchmarks.servers import ServerProcess
from benchmarks.stock_graphs import graph_features, whole_graph
from contactfold.classification.epcmap.stage import SvmRequest, judge
from contactfold.evaluation.models import ModelScores
from contactfold.featurization.labels import LabelledDecoy
from contactfold.featurization.stage import FeaturizationRequest, featurize
from contactfold.options import Hardware
from contactfold.pipeline.course import Course
from contactfold.pipeline.decoy_recipes import make_decoys
from contactfold.protein.alignment import Profile
from contactfold.protein.decoys import Decoys
from training.energy.subjects import on_all_cores

_LOWEST, _TIMED_DECOYS, _KEPT, _STOCK_DECOYS, _SHARED_DECOYS = 5, 4, 20, 2, 96


def decoys(bench: Bench) -> Iterator[Row]:
    """Unrestrained, from the sequence alone: 200 of each chain of the epcmap set."""

    def gdt(case: Case) -> list[float]:
        best = case.decoys(bench).atoms[:_LOWEST]
        return [ModelScores.of(atoms, case.native).gdt_ts for atoms in best]

    scores = np.array(on_all_cores(gdt, cases_of(bench, "epcmap")))
    yield {
        "chains": len(scores),
        "GDT_TS, mean of the 5 lowest-energy": scores.mean(),
        "the lowest": scores[:, 0].mean(),
        "the best of those 5": scores.max(1).mean(),
    }


def decoy_time(bench: Bench) -> Iterator[Row]:
    """On one core, for the three chains of the CASP15 set nearest each length."""
    for length in (100, 150, 250, 400):
        chains, seconds = nearest_in_length(bench, "casp15", length, 3), []
        _folded(chains[0], 1)
        for case in chains:
            start = time.process_time()
            _folded(case, _TIMED_DECOYS)
            seconds.append((time.process_time() - start) / _TIMED_DECOYS)
        yield {
            "residues": ", ".join(str(case.length) for case in chains),
            "CPU seconds a decoy, with its fragments": fmean(seconds),
        }


def decoy_workers(bench: Bench) -> Iterator[Row]:
    """Single-core decoy workers behind a gateway."""
    [case], first, rates = nearest_in_length(bench, "casp15", 120, 1), None, []
    for count in (1, 2):
        with ExitStack() as stack:

            def start(name: str, *arguments: str) -> ServerProcess:
                log = bench.folder / f"{name}.log"
                return stack.enter_context(ServerProcess(arguments, log))

            workers = [
                start(f"worker{k}", "decoys", "--threads=1") for k in range(count)
            ]
            database = f"--jobs-database=sqlite:///{bench.folder}/workers.sqlite"
            addresses = (f"--decoys={worker.address}" for worker in workers)
            gateway = start(
                "gateway",
                "gateway",
                "classification",
                "--model=small",
                database,
                *addresses,
            )
            made = contactfold.make_decoys(
                case.target.sequence, count=_SHARED_DECOYS, server=gateway.address
            )
        assert made.ensemble
        first = made.ensemble.decoys.atoms if first is None else first
        rates.append(_SHARED_DECOYS / made.seconds["decoys"])
        yield {
            "workers": count,
            "decoys a second": rates[-1],
            "against one": rates[-1] / rates[0],
            "the same decoys": np.array_equal(first, made.ensemble.decoys.atoms),
        }


def features(bench: Bench) -> Iterator[Row]:
    """Twenty decoys on all cores; and the first two on one core, beside networkx."""
    [case] = nearest_in_length(bench, "casp15", 150, 1)
    sequence, nothing = case.target.sequence, np.zeros((case.length,) * 2, np.float32)
    request = FeaturizationRequest(
        sequence, _folded(case, _KEPT).atoms, Profile.of_query(sequence), nothing
    )
    few = replace(request, atoms=request.atoms[:_STOCK_DECOYS])
    values = featurize(request, Hardware()).features.values
    judge(SvmRequest(values), Hardware())

    def with_networkx() -> None:
        for atoms in few.atoms:
            decoy = LabelledDecoy.of(atoms, sequence, few.profile, nothing)
            graph = whole_graph(decoy)
            for i, j in decoy.contacts.tolist():
                graph_features(graph, i, j)

    yield {
        "residues": case.length,
        "contacts": len(values),
        "features, s": seconds_of(lambda: featurize(request, Hardware())),
        "SVMs, s": seconds_of(lambda: judge(SvmRequest(values), Hardware())),
        "times networkx": seconds_of(with_networkx, 1)
        / seconds_of(lambda: featurize(few, Hardware(1))),
    }


def _folded(case: Case, count: int) -> Decoys:
    sequence = case.target.sequence
    return make_decoys(sequence, Profile.of_query(sequence), count, 0, Course(ENGINE))
