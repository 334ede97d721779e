"""A prediction's folder."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from contactfold.errors import InputError
from contactfold.evaluation.summary import Summary
from contactfold.files import remove_scratch, whole_file
from contactfold.formats.targets import safe_name
from contactfold.options import USUAL_FORMATS, Format, check_range, choose_formats
from contactfold.pipeline.exports import (
    ELEMENTS_PICTURE,
    FILES,
    INTERFACE_FILE,
    PAIRINGS_FILE,
    Writer,
    exports,
)
from contactfold.pipeline.model_files import remove_models, write_models
from contactfold.pipeline.prediction import Prediction
from contactfold.pipeline.run_records import (
    RUN_FILE,
    Record,
    is_same_prediction,
    read_record,
    record_of,
    stamps,
    write_json,
)

EVALUATION_FILE = "evaluation.json"
# These are ours wherever there is a `run.json`. Any other must be listed there.
_ALWAYS_OURS = {
    *(FILES[one] for one in (Format.CSV, Format.NPZ, Format.RR, Format.PNG)),
    *(PAIRINGS_FILE, ELEMENTS_PICTURE, EVALUATION_FILE),
}
_SOMETIMES_OURS = {*FILES.values(), INTERFACE_FILE}


@dataclass(frozen=True)
class Output:
    """Where and how predictions are written: each to `folder / its name`.

    Attributes:
        top: How many pairs the lists hold; each format's usual number if None.
    """

    folder: Path
    formats: Sequence[Format] = USUAL_FORMATS
    top: int | None = None

    @classmethod
    def prepared(
        cls, folder: Path, formats: str | Iterable[str], top: int | None
    ) -> Output:
        """Check the choices and make the folder, before any time is spent."""
        chosen = choose_formats(formats)
        if top is not None:
            check_range("top", top, 1)
        return cls(make_folder(folder), chosen, top)

    def path(self, name: str, format: Format | None = None) -> Path:
        """Return a target's folder, or its file of one format."""
        folder = self.folder / safe_name(name)
        return folder / FILES[format] if format else folder

    def write(self, prediction: Prediction, digest: str | None = None) -> None:
        """Write the files, and `run.json` last. `digest` is of their inputs."""
        folder, record = self.path(prediction.name), record_of(prediction)
        record["options"] |= {"format": self.formats, "top": self.top}
        earlier, formats = read_record(folder), self.formats
        is_same_query = earlier.get("sequence") == prediction.sequence
        if prediction.contacts_given:  # Those may be this very folder's.
            formats = [one for one in formats if one is Format.HTML]
            if is_same_query:
                record = earlier | {"folding": record["folding"]}
        written = write_files(folder, exports(prediction, formats, self.top))
        others = _listed(earlier) - {*written}
        if (
            earlier
            and not prediction.contacts_given
            and not is_same_prediction(earlier, record)
        ):
            for name in (others | _ALWAYS_OURS) - {*written}:
                (folder / name).unlink(missing_ok=True)
            others = set()
        if prediction.models:
            written += write_models(prediction.sequence, prediction.models, folder)
            (folder / EVALUATION_FILE).unlink(missing_ok=True)
        elif is_same_query:
            record["folding"] = earlier.get("folding")
        elif earlier:
            remove_models(folder)
        if prediction.evaluation:
            write_json(
                folder / EVALUATION_FILE, Summary([prediction.evaluation]).as_json()
            )
            written.append(EVALUATION_FILE)
        made = {"digest": digest, "files": stamps(folder, written)}
        write_json(folder / RUN_FILE, record | made | {"other_files": sorted(others)})

    def finished(self, name: str, digest: str) -> Record | None:
        """Return a target's record if this work is done, and its files untouched."""
        folder = self.path(name)
        record = read_record(folder)
        files = record.get("files")
        is_same = record.get("digest") == digest and isinstance(files, dict)
        return record if is_same and files == stamps(folder, record["files"]) else None

    def write_converted(
        self, name: str, files: Mapping[str, Writer], source: Path
    ) -> list[Path]:
        """Write what was made from `source`, which is itself left as it is."""
        folder = self.path(name)
        record, source = read_record(folder), source.resolve()
        if record and source.parent != folder.resolve():
            raise InputError(f"{folder}: holds another result; name another output")
        new = {
            key: one for key, one in files.items() if (folder / key).resolve() != source
        }
        write_files(folder, new)
        if record:
            others = sorted(_listed(record) | {*new})
            write_json(folder / RUN_FILE, record | {"other_files": others})
        return [folder / key for key in files]


def write_files(folder: Path, files: Mapping[str, Writer]) -> list[str]:
    """Write each file whole or not at all, and return their names."""
    remove_scratch(folder)
    for name, write in files.items():
        with whole_file(folder / name) as scratch, scratch.open("wb") as file:
            write(file)
    return [*files]


def make_folder(folder: Path) -> Path:
    """Make the output folder, and return it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        cause = f"cannot be the output folder: {error.strerror}"
        raise InputError(f"{folder}: {cause}") from error
    return folder


def _listed(record: Record) -> set[str]:
    lists = [record.get(key) for key in ("files", "other_files")]
    return {
        name
        for name in _SOMETIMES_OURS
        if any(isinstance(one, dict | list) and name in one for one in lists)
    }
