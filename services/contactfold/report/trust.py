"""How far to trust a result, in plain words."""

from collections.abc import Iterator

from contactfold.protein.contacts import BETWEEN
from contactfold.report.subject import Subject

# Each word holds from its figure up.
_BY_PRECISION = {0.6: "Reliable", 0.35: "Partly reliable", 0: "Not reliable"}
_BY_NEFF_PER_RESIDUE = {
    5.0: "Reliable at the top",
    1: "Partly reliable",
    0: "Not reliable",
}
_BY_TM_SCORE = {
    0.7: "the fold is very likely right",
    0.45: "the fold is plausible, but parts of it are wrong",
    0: "the fold is likely wrong",
}


def verdict(subject: Subject) -> tuple[str, list[str]]:
    """Return a word or two, and the sentences behind them."""
    word, reason = _of_contacts(subject)
    return word, [reason, *_of_the_rest(subject)]


def _of_contacts(subject: Subject) -> tuple[str, str]:
    length = len(subject.contacts.sequence)
    if subject.contacts_given:
        return (
            "Not judged",
            "These contacts came from elsewhere, so their scale is unknown.",
        )
    if (expected := subject.expected_precision) is not None:
        return _word(_BY_PRECISION, expected), (
            f"Of the best {length} pairs that are far apart in the sequence, about "
            f"{expected:.0%} should touch. A score is the chance that a pair does."
        )
    if subject.is_probability:
        return "Not judged", "The chain is too short to have the far pairs that tell."
    if subject.settings.method.needs_homologues:
        return _word(_BY_NEFF_PER_RESIDUE, subject.neff / length), (
            f"The alignment has {subject.neff / length:.1f} distinct sequences "
            "for each residue, and this method wants 5 or more. Its scores only rank "
            f"the pairs: trust the best {max(length // 5, 1)} well before the rest."
        )
    return "Not judged", "A score is the share of decoys that agree, and not a chance."


def _of_the_rest(subject: Subject) -> Iterator[str]:
    if subject.used_only_query:
        yield "Only the sequence was used. An alignment of homologues usually helps."
    if subject.contacts.chains.breaks:
        yield (
            "That verdict is for pairs within a chain. Those between chains are less "
            f"sure, and rest on {subject.paired_rows:,} paired sequences. Nothing here "
            "shows that the chains bind."
        )
    if subject.models:
        expected = float(subject.models.estimated_tm[0])
        meaning = _word(_BY_TM_SCORE, expected)
        yield f"The model's estimated TM-score is {expected:.2f}: {meaning}."
    if evaluation := subject.evaluation:
        for key, where in (
            (("long", "L"), "that are far apart"),
            ((BETWEEN, "L/10"), "between chains"),
        ):
            if (
                figures := evaluation.figures.get(key)
            ) and figures.precision is not None:
                yield (
                    f"In your structure, {figures.precision:.0%} of the best "
                    f"{figures.pairs} pairs {where} do touch."
                )
        if evaluation.model:
            yield f"The model's true TM-score is {evaluation.model.tm_score:.2f}."


def _word(words: dict[float, str], figure: float) -> str:
    return next((word for least, word in words.items() if figure >= least), words[0])
