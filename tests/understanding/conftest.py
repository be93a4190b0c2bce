import pytest

from callbox_train.understanding import Understanding


@pytest.fixture(scope="session")
def understanding(tagger_folder):
    return Understanding(tagger_folder)
