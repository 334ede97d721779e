"""The files of each format, wherever they are then sent."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import IO

from contactfold import limits
from contactfold.errors import InputError
from contactfold.formats import archives, contact_writers, scripts
from contactfold.formats.targets import safe_name
from contactfold.options import Format, Method, Settings
from contactfold.pipeline.prediction import Prediction
from contactfold.protein.contacts import Contact
from contactfold.report.elements import draw_elements

Writer = Callable[[IO[bytes]], object]

FILES = {
    Format.CSV: "contacts.csv",
    Format.NPZ: "contacts.npz",
    Format.RR: "contacts.rr",
    Format.PNG: "contacts.png",
    Format.HTML: "report.html",
    Format.PSICOV: "contacts.psicov",
    Format.CCMPRED: "contacts.mat",
    Format.EVCOUPLINGS: "evcouplings.csv",
    Format.TRROSETTA: "trrosetta.npz",
    Format.ROSETTA: "contacts.cst",
    Format.PYMOL: "contacts.pml",
    Format.CHIMERAX: "contacts.cxc",
    Format.POTTS: "potts.npz",
}
INTERFACE_FILE, PAIRINGS_FILE = "interface.csv", "strand_pairings.csv"
ELEMENTS_PICTURE = "elements.png"


def check_formats(formats: Sequence[Format], settings: Settings, length: int) -> None:
    """Refuse, before the work, a format that its result could not fill."""
    if Format.TRROSETTA in formats:
        limits.check_dense(Format.TRROSETTA, length)
        if settings.method is not Method.FUSION:
            raise _no_distogram()


def exports(
    prediction: Prediction, formats: Sequence[Format], top: int | None
) -> dict[str, Writer]:
    """Return what writes each file, by its name. `top` is the size of the lists."""
    contacts, sequence, elements = (
        prediction.contacts,
        prediction.sequence,
        prediction.elements,
    )
    listed = cache(partial(contacts.top, top))
    # Beyond the best L, pairs would mislead Rosetta, and crowd a picture.
    best = cache(partial(contacts.top, top or len(sequence)))
    # Our own models count from 1, whatever the query's name says.
    chains = (
        replace(contacts.chains, firsts=()) if prediction.models else contacts.chains
    )
    texts: dict[Format, Callable[[], Iterable[str]]] = {
        Format.CSV: lambda: contact_writers.csv_lines(listed(), contacts),
        Format.RR: lambda: _rr_lines(prediction, listed()),
        Format.HTML: lambda: [prediction.html(top)],
        Format.PSICOV: lambda: contact_writers.psicov_lines(listed()),
        Format.CCMPRED: lambda: contact_writers.matrix_lines(contacts),
        Format.EVCOUPLINGS: lambda: contact_writers.evcouplings_lines(
            listed(), contacts, is_probability=prediction.is_probability
        ),
        Format.ROSETTA: lambda: scripts.rosetta_lines(best(), sequence),
        Format.PYMOL: lambda: scripts.pymol_lines(best(), sequence, chains),
        Format.CHIMERAX: lambda: scripts.chimerax_lines(best(), sequence, chains),
    }
    files = {
        FILES[one]: text(texts[one]) if one in texts else _binary(prediction, one)
        for one in formats
    }
    if Format.CSV in formats and contacts.chains.breaks:
        files[INTERFACE_FILE] = text(
            lambda: contact_writers.csv_lines(contacts.interface(top), contacts)
        )
    if Format.CSV in formats and elements:
        files[PAIRINGS_FILE] = text(
            lambda: contact_writers.pairings_lines(elements.strand_pairings())
        )
    if Format.PNG in formats and elements:
        files[ELEMENTS_PICTURE] = lambda file: file.write(
            draw_elements(elements, prediction.name)
        )
    return files


def text(lines: Callable[[], Iterable[str]]) -> Writer:
    """Return what writes these lines."""
    return lambda file: file.writelines(f"{line}\n".encode() for line in lines())


def _rr_lines(prediction: Prediction, listed: Sequence[Contact]) -> Iterable[str]:
    fits = prediction.contacts_given and all(0 <= one.score <= 1 for one in listed)
    return contact_writers.rr_lines(
        listed,
        prediction.sequence,
        name=safe_name(prediction.name),
        method=prediction.method,
        is_probability=prediction.is_probability or fits,
    )


def _binary(prediction: Prediction, format: Format) -> Writer:
    contacts, distogram = prediction.contacts, prediction.distogram
    if format is Format.PNG:
        return lambda file: file.write(prediction.png())
    if format is Format.NPZ:
        return lambda file: archives.write_npz(
            file, contacts, distogram, prediction.profile, prediction.elements
        )
    if format is Format.POTTS:
        if not prediction.potts:
            raise InputError("format: potts must be asked for when predicting")
        return partial(archives.write_potts, potts=prediction.potts, contacts=contacts)
    if not distogram:
        raise _no_distogram()
    limits.check_dense(format, len(contacts.sequence))
    return partial(archives.write_trrosetta, distogram=distogram)


def _no_distogram() -> InputError:
    return InputError("format: trrosetta needs a distogram, which only fusion makes")
