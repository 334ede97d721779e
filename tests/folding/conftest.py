import pytest

import contactfold
from tests.samples import UBIQUITIN


@pytest.fixture(scope="session")
def folded():
    """Ubiquitin, by the default protocol."""
    return contactfold.fold(f">ubiquitin\n{UBIQUITIN}", models=3)


@pytest.fixture(scope="session")
def decoys():
    """Twelve unrestrained decoys of ubiquitin."""
    return contactfold.make_decoys(f">ubiquitin\n{UBIQUITIN}", count=12).ensemble
