"""`make_decoys` and `featurize`: EPC-map's first steps alone."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from contactfold.api.batches import Batch, for_one_target
from contactfold.api.predicting import Predictions, predict_all
from contactfold.files import PathLike
from contactfold.formats.targets import PendingTarget
from contactfold.options import USUAL_DECOYS, Method
from contactfold.pipeline.ensemble_files import (
    DECOY_FOLDER,
    FEATURES_FILE,
    write_decoys,
    write_features,
)
from contactfold.pipeline.outputs import make_folder
from contactfold.pipeline.prediction import Prediction


@dataclass(frozen=True)
class Ensembles(Batch[Prediction]):
    """Targets whose `counting` is run for the sake of its ensemble."""

    predictions: Predictions
    output: Path | None

    @classmethod
    def of(cls, predictions: Predictions, output: PathLike | None) -> Ensembles:
        """Make the folder, before any time is spent."""
        folder = make_folder(Path(output)) if output else None
        return cls(predictions.targets, predictions.lanes, predictions, folder)

    def path(self, name: str) -> Path:
        """Return where a target's decoys or features go."""
        assert self.output
        has_features = self.predictions.settings.features
        return self.output / name / (FEATURES_FILE if has_features else DECOY_FOLDER)

    def run(self, pending: PendingTarget) -> Prediction:
        target = self.predictions.load(pending)
        prediction = self.predictions.predict(target)
        assert prediction.ensemble
        if self.output and prediction.ensemble.features:
            write_features(
                prediction.ensemble, self.path(target.name), target.decoy_files
            )
        elif self.output:
            write_decoys(prediction.ensemble, self.path(target.name))
        return prediction


def make_decoys_all(
    inputs: PathLike | Iterable[PathLike] = (),
    *,
    count: int = USUAL_DECOYS,
    output: PathLike | None = None,
    **options: Any,
) -> Ensembles:
    """Fold `count` decoys of each target, and keep them all in `ensemble`.

    They go to `output/NAME/decoys/`. Other options are those of `predict_all`.
    """
    batch = predict_all(
        inputs, method=Method.COUNTING, decoys=count, keep=count, **options
    )
    return Ensembles.of(batch, output)


def featurize_all(
    inputs: PathLike | Iterable[PathLike] = (),
    *,
    output: PathLike | None = None,
    **options: Any,
) -> Ensembles:
    """Describe the contacts of each target's best decoys, in `ensemble.features`.

    They go to `output/NAME/features.csv`. Other options are those of `predict_all`.
    """
    batch = predict_all(inputs, method=Method.COUNTING, **options)
    settings = replace(batch.settings, features=True)
    return Ensembles.of(replace(batch, settings=settings), output)


make_decoys = for_one_target(make_decoys_all)
featurize = for_one_target(featurize_all)
