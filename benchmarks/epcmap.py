"""`epcmap` beside its own parts, and every method by depth and by length."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from statistics import fmean

from benchmarks.bench import Bench, Row
from benchmarks.cases import DECOYS, ENGINE, SHORT, Case, cases_of
from contactfold.classification.epcmap.combination import shipped_combination
from contactfold.options import Method, Settings
from contactfold.pipeline import decoy_recipes, recipes
from contactfold.pipeline.course import Course
from contactfold.pipeline.ensemble import Ensemble
from training.energy.subjects import on_all_cores

Precisions = dict[str, dict[str, float]]
"""Top L/5 by range, and then by what ranked the pairs."""

_THINNED, _MIDDLING = 0.5, 3.0  # Rows for each residue.
_LENGTHS = (range(50, 81), range(81, 116), range(116, SHORT + 1))


def epcmap(bench: Bench) -> Iterator[Row]:
    """Top L/5 on chains of up to 150 residues, from the best 20 of 200 decoys."""
    deep = cases_of(bench, "psicov", SHORT)
    groups = {
        "psicov": deep,
        "psicov, L/2 rows": [case.with_rows(_THINNED) for case in deep],
        "epcmap, no alignment": cases_of(bench, "epcmap"),
    }
    for name, cases in groups.items():
        each = on_all_cores(partial(_parts, bench), cases)
        for span in ("long", "medium"):
            means = {
                key: fmean(one[span][key] for one in each) for key in each[0][span]
            }
            singles = [means.pop(key) for key in [*means] if key.isdecimal()]
            if "no alignment" in name:
                del means["gremlin"]
            row = {"set": name, "chains": len(cases), "range": span, **means}
            yield row | {"single SVMs": f"{min(singles):.3f} to {max(singles):.3f}"}


def methods(bench: Bench) -> Iterator[Row]:
    """Long-range top L/5 on the psicov set's short chains."""
    whole = cases_of(bench, "psicov", SHORT)
    thin = [case.with_rows(_THINNED) for case in whole]
    middling = [case.with_rows(_MIDDLING) for case in whole[::4]]
    cases = whole + thin + middling
    found = dict(
        zip(cases, on_all_cores(partial(_all_methods, bench), cases), strict=True)
    )

    def row(label: str, among: Sequence[Case], test: Callable[[Case], bool]) -> Row:
        kept = [found[case] for case in among if test(case)]
        means = {f"`{name}`": fmean(one[name] for one in kept) for name in Method}
        return {"chains with": label, "cases": len(kept), **means}

    def rows_each(case: Case) -> float:
        return case.target.alignment.depth / case.length

    yield row("under L rows", cases, lambda case: rows_each(case) < 1)
    yield row("L to 5L rows", cases, lambda case: 1 <= rows_each(case) < 5)
    yield row("5L rows or more", cases, lambda case: rows_each(case) >= 5)
    for span in _LENGTHS:
        label = f"{span[0]} to {span[-1]} residues"
        yield row(label, whole + thin, lambda case: case.length in span)  # noqa: B023


def _parts(bench: Bench, case: Case) -> Precisions:
    def measure() -> Precisions:
        rest = case.target, DECOYS, Course(ENGINE)
        profile = decoy_recipes.profile_of(*rest)
        ensemble = Ensemble(case.target.sequence, case.decoys(bench), profile)
        sources = decoy_recipes.sources(
            decoy_recipes.featurized(ensemble, *rest), *rest
        )
        mix = shipped_combination().mix_for(sources)
        scores = {
            "gremlin": sources.gremlin,
            "counting": sources.frequency,
            "both, no SVM": sources.mixed(0, mix.beta_without_svm),
            "epcmap": shipped_combination().probability(sources),
            "SVM ensemble alone": sources.svms.mean(0),
            **{str(machine): score for machine, score in enumerate(sources.svms)},
        }
        return {
            span: {name: case.precision(score, span) for name, score in scores.items()}
            for span in ("long", "medium")
        }

    return dict(bench.kept(f"epcmap-{case.label}", measure))


def _all_methods(bench: Bench, case: Case) -> dict[str, float]:
    def measure(method: Method) -> float:
        return case.precision(
            recipes.predict(case.target, Settings(method), ENGINE).score
        )

    found = _parts(bench, case)["long"]
    for method in Method:
        if method not in found:
            found[method] = bench.kept(
                f"{method}-{case.label}", partial(measure, method)
            )
    return found
