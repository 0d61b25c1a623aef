import pytest

from tests.figures import made_up


@pytest.fixture
def study(tmp_path_factory):
    return made_up.analysed(tmp_path_factory.getbasetemp())


@pytest.fixture
def far_study(tmp_path_factory):
    return made_up.handwritten(tmp_path_factory.getbasetemp())
