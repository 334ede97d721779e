"""`fold` and `fold_all`."""

from collections.abc import Iterable
from typing import Any

from contactfold.api.batches import for_one_target
from contactfold.api.predicting import Predictions, predict_all
from contactfold.files import PathLike


def fold_all(inputs: PathLike | Iterable[PathLike] = (), **options: Any) -> Predictions:
    """Like `predict_all` with `fold=True`: each `Prediction` has its `models`."""
    return predict_all(inputs, fold=True, **options)


fold = for_one_target(fold_all)
