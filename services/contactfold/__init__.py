"""contactfold predicts which residues of a protein touch.

The public names load on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from contactfold.errors import ContactfoldError, InputError, UnavailableError

if TYPE_CHECKING:
    from contactfold.api.aligning import align, align_all
    from contactfold.api.batches import Failure
    from contactfold.api.client import Client
    from contactfold.api.converting import convert, convert_all, load, plot
    from contactfold.api.databases import fetch_database
    from contactfold.api.ensembles import (
        featurize,
        featurize_all,
        make_decoys,
        make_decoys_all,
    )
    from contactfold.api.evaluating import compare, evaluate
    from contactfold.api.folding import fold, fold_all
    from contactfold.api.mutating import mutate, mutate_all
    from contactfold.api.predicting import predict, predict_all, save
    from contactfold.api.resuming import Kept
    from contactfold.pipeline.effects import Effects
    from contactfold.pipeline.homologues import Homologues
    from contactfold.pipeline.prediction import Prediction
    from contactfold.rpc.gateway_client import Job
    from contactfold.rpc.security import Credentials

__all__ = [
    "Client",
    "ContactfoldError",
    "Credentials",
    "Effects",
    "Failure",
    "Homologues",
    "InputError",
    "Job",
    "Kept",
    "Prediction",
    "UnavailableError",
    "align",
    "align_all",
    "compare",
    "convert",
    "convert_all",
    "evaluate",
    "featurize",
    "featurize_all",
    "fetch_database",
    "fold",
    "fold_all",
    "load",
    "make_decoys",
    "make_decoys_all",
    "mutate",
    "mutate_all",
    "plot",
    "predict",
    "predict_all",
    "save",
]

_MODULES = {
    "Client": "api.client",
    "Credentials": "rpc.security",
    "Effects": "pipeline.effects",
    "Failure": "api.batches",
    "Homologues": "pipeline.homologues",
    "Job": "rpc.gateway_client",
    "Kept": "api.resuming",
    "Prediction": "pipeline.prediction",
    "align": "api.aligning",
    "align_all": "api.aligning",
    "compare": "api.evaluating",
    "convert": "api.converting",
    "convert_all": "api.converting",
    "evaluate": "api.evaluating",
    "featurize": "api.ensembles",
    "featurize_all": "api.ensembles",
    "fetch_database": "api.databases",
    "fold": "api.folding",
    "fold_all": "api.folding",
    "load": "api.converting",
    "make_decoys": "api.ensembles",
    "make_decoys_all": "api.ensembles",
    "mutate": "api.mutating",
    "mutate_all": "api.mutating",
    "plot": "api.converting",
    "predict": "api.predicting",
    "predict_all": "api.predicting",
    "save": "api.predicting",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
