"""The files of a mutation scan."""

from collections.abc import Iterator
from dataclasses import asdict

from contactfold.pipeline.effects import Effect, Effects
from contactfold.pipeline.exports import Writer, text
from contactfold.pipeline.run_records import FORMAT_VERSION, json_text, versions
from contactfold.protein.alphabet import AMINO_ACIDS

SCAN_FILE, CHOSEN_FILE = "substitutions.csv", "scored_mutants.csv"
_PICTURE, _RECORD = "substitutions.png", "substitutions.json"


def effect_files(effects: Effects) -> dict[str, Writer]:
    """Return what writes each file, by its name."""
    record = {
        "format_version": FORMAT_VERSION,
        **{
            key: getattr(effects, key)
            for key in (
                "name",
                "sequence",
                "depth",
                "neff",
                "runtime",
                "seconds",
                "warnings",
            )
        },
        "options": asdict(effects.settings),
        "versions": versions(),
    }
    files: dict[str, Writer] = {
        SCAN_FILE: text(lambda: _scan_lines(effects)),
        _PICTURE: lambda file: file.write(effects.png()),
        _RECORD: text(lambda: [json_text(record)]),
    }
    if effects.chosen:
        header = ",".join(Effect._fields)
        files[CHOSEN_FILE] = text(lambda: [header, *map(_row, effects.chosen)])
    return files


def _scan_lines(effects: Effects) -> Iterator[str]:
    singles, coverage = effects.singles(), effects.coverage.tolist()
    columns = effects.chains.columns(len(effects.sequence))
    yield ",".join(
        [*Effect._fields, "coverage", "i", "wild_type", "substitution", *columns]
    )
    for (_, [(i, code)]), effect in zip(singles, effects.of(singles), strict=True):
        cells = f"{coverage[i]:.3f}", i + 1, effects.sequence[i], AMINO_ACIDS[code]
        numbering = (column[i] for column in columns.values())
        yield ",".join(map(str, (_row(effect), *cells, *numbering)))


def _row(one: Effect) -> str:
    potts = "" if one.potts is None else f"{one.potts:.3f}"
    return f"{one.mutant},{one.effect:.3f},{one.esm:.3f},{potts},{int(one.thin)}"
