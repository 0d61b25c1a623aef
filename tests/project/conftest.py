import pytest

import chromview
from tests.chromtime.made_up import write_study


@pytest.fixture
def project(tmp_path):
    """A project with one run, beside its inputs."""
    sheet = write_study(tmp_path / "inputs")
    return chromview.chromtime(
        tmp_path / "project", samples=sheet, genome=sheet.parent / "genome.sizes"
    )
