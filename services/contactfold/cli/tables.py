"""Results as plain text on standard output."""

from collections.abc import Mapping, Sequence

from contactfold.evaluation.models import ModelScores
from contactfold.evaluation.summary import Evaluation, Table
from contactfold.pipeline.effects import Effect
from contactfold.pipeline.prediction import Prediction
from contactfold.protein.contacts import SEPARATIONS
from contactfold.protein.distogram import CONTACT_DEFINITION
from contactfold.protein.models import Models

_CONTACTS_SHOWN = 10


def headline(prediction: Prediction) -> str:
    """Say in one line what was read and used."""
    line = f"L = {len(prediction.sequence)}, depth {prediction.depth}"
    if prediction.contacts.chains.breaks:
        line += f", {prediction.paired_rows} rows paired"
    if prediction.depth > 1:
        line += (
            f", Neff {prediction.neff:.1f}, {prediction.insertions} insertions dropped"
        )
    line += (
        "; contacts given" if prediction.contacts_given else f"; {prediction.method}"
    )
    return line + (" used only the query" if prediction.used_only_query else "")


def best_contacts(prediction: Prediction) -> str:
    """List the first few pairs."""
    unit = "probability" if prediction.is_probability else "score"
    chains, sequence = prediction.contacts.chains, prediction.sequence
    labels, chain = chains.labels(sequence), chains.indices(len(sequence))
    rows = [f"{'i':>8}{'j':>8}{'separation':>12}{unit:>13}"]
    for title, listed in (
        ((), prediction.top),
        (["between chains"], prediction.interface),
    ):
        if best := listed(_CONTACTS_SHOWN):
            rows += title
        rows += (
            f"{labels[c.i - 1]:>8}{labels[c.j - 1]:>8}"
            f"{c.separation if chain[c.i - 1] == chain[c.j - 1] else '':>12}"
            f"{c.score:>13.3f}"
            for c in best
        )
    return "\n".join(rows)


def mutants(chosen: Sequence[Effect]) -> str:
    """List the first few mutants that were asked about."""
    rows = [
        f"{one.mutant:<16}{one.effect:>8.2f}{one.esm:>8.2f}"
        + ("" if one.potts is None else f"{one.potts:>8.2f}{'  thin' * one.thin}")
        for one in chosen[:_CONTACTS_SHOWN]
    ]
    return "\n".join([f"{'mutant':<16}{'effect':>8}{'esm':>8}{'potts':>8}", *rows])


def model_line(models: Models) -> str:
    """Say how far to trust the best model."""
    expected, confidence = models.estimated_tm[0], models.confidence[0].mean()
    return f"estimated TM-score {expected:.2f}, mean confidence {confidence:.0f}"


def model_scores(scores: ModelScores) -> str:
    """Give a model's figures against its native."""
    return (
        f"TM-score {scores.tm_score:.3f}, GDT_TS {scores.gdt_ts:.1f}, "
        f"lDDT {scores.lddt:.3f}, RMSD {scores.rmsd:.2f} angstroms"
    )


def evaluation_line(evaluation: Evaluation) -> str:
    """Say how a target matched its native, and give its two headline figures."""
    native = evaluation.native
    top_l, top_l5 = (evaluation.figures["long", top].precision for top in ("L", "L/5"))
    return (
        f"{evaluation.name}: chain {native.chain!r}, {native.resolved.sum()} of "
        f"{len(native.resolved)} residues resolved, {native.mismatches} differ; "
        f"long-range precision {_number(top_l)} at top L, {_number(top_l5)} at top L/5"
    ) + (
        f"\n{evaluation.name}: {model_scores(evaluation.model)}"
        if evaluation.model
        else ""
    )


def figures(table: Table) -> str:
    """Lay out every figure, under the definition of a contact."""
    grids = [
        grid(title, {key: getattr(row, title.lower()) for key, row in table.items()})
        for title in ("precision", "coverage", "Xd")
    ]
    return "\n\n".join([f"Contact: {CONTACT_DEFINITION}", *grids])


def grid(title: str, values: Mapping[tuple[str, str], float | None]) -> str:
    """Lay out one figure, with a row for each range."""
    tops = list(dict.fromkeys(top for _, top in values))
    rows = [f"{title:<14}" + "".join(f"{'top ' + top:>10}" for top in tops)]
    for name in dict.fromkeys(name for name, _ in values):
        label = name
        if name in SEPARATIONS:
            least, most = SEPARATIONS[name]
            label += f" {least}-{most}" if most else f" {least}+"
        cells = "".join(f"{_number(values[name, top]):>10}" for top in tops)
        rows.append(f"{label:<14}{cells}")
    return "\n".join(rows)


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"
