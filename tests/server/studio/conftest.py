import shutil

import pytest

from studio_support import Studio


@pytest.fixture(scope="session")
def running_studio(tmp_path_factory):
    with Studio(tmp_path_factory.mktemp("studio") / "data") as running:
        yield running


@pytest.fixture
def studio(running_studio):
    """With an empty folder."""
    shutil.rmtree(running_studio.folder)
    running_studio.folder.mkdir()
    return running_studio
