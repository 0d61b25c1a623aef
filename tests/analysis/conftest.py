import shutil

import pytest

from tests.analysis.studies import simulated


@pytest.fixture
def load(tmp_path_factory):
    """Gives a simulated study by name, with its truth."""
    return lambda name: simulated(name, tmp_path_factory.getbasetemp())


@pytest.fixture
def copy_of(load, tmp_path):
    return lambda name: shutil.copytree(load(name)[0].project.folder, tmp_path / name)
