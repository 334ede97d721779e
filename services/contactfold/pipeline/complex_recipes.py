"""A complex: each chain from all its own homologues, and the rest from paired rows.

Rows that hold one chain alone would drown what the paired ones say of the interface.
"""

from collections.abc import Callable
from dataclasses import replace

from contactfold.errors import InputError
from contactfold.options import Settings
from contactfold.pipeline.course import Course
from contactfold.pipeline.decoy_recipes import profile_of
from contactfold.pipeline.prediction import Prediction
from contactfold.protein.alignment import Alignment
from contactfold.protein.chains import CHAIN_NAMES
from contactfold.protein.target import Target

Recipe = Callable[[Target, Settings, Course], Prediction]


def check(target: Target, settings: Settings) -> None:
    """Refuse what cannot be done with several chains."""
    if settings.folding or not settings.method.takes_complexes:
        what = "folding" if settings.folding else f"method: {settings.method}"
        raise InputError(f"{what} takes one chain, and {target.name} is a complex")
    if len(set(target.parts)) < len(target.parts):
        raise InputError(
            "sequence: two chains are the same, and pairs between copies cannot be "
            "told from those within one; give the chain once"
        )


def by_parts(
    recipe: Recipe, target: Target, settings: Settings, course: Course
) -> Prediction:
    """Run a recipe on the paired rows, and then on each chain."""
    alignment, length = target.alignment, len(target.sequence)
    plain = replace(settings, potts=False)
    paired = Alignment(alignment.rows[target.is_paired])
    joined = recipe(Target(target.name, paired, chains=target.chains), plain, course)
    whole = Prediction.of(target, settings, joined.contacts)
    whole.distogram = joined.distogram
    whole.warnings += (f"between chains, {warning}" for warning in joined.warnings)

    spans = target.chains.spans(length)
    parts = [*zip(CHAIN_NAMES, spans, map(alignment.within, spans), strict=False)]
    # The deepest goes last, and so stays in the course's record.
    for name, span, own in sorted(parts, key=lambda part: part[2].depth):
        alone = recipe(Target(target.name, own), plain, course)
        whole.score[span, span] = alone.score
        if whole.distogram and alone.distogram:
            whole.distogram = whole.distogram.with_part(span, alone.distogram)
        whole.warnings += (f"in chain {name}, {warning}" for warning in alone.warnings)

    if alignment.depth > 1:
        is_whole = paired.depth == alignment.depth and joined.profile
        whole.profile = (
            joined.profile if is_whole else profile_of(target, plain, course)
        )
    if whole.paired_rows < length:
        whole.warnings.append(
            f"{whole.paired_rows} rows pair the chains, fewer than the complex has "
            "residues: do not trust the pairs between chains"
        )
    return whole
