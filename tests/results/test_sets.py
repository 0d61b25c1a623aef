import polars as pl
import pytest

from chromview.project import Project
from chromview.project.manifest import Manifest
from chromview.results.sets import delete_set, load_set, save_set, set_names
from chromview_core.errors import InputError


def test_any_name_keeps_its_own_rows_inside_the_project(tmp_path):
    project = Project(tmp_path / "a [project]", Manifest())
    names = ["../up", "Up", "up", "é" * 300]
    for start, name in enumerate(names):
        save_set(project, name, pl.DataFrame({"end": [9], "chrom": "chr1", "start": start}))
    assert sorted(set_names(project)) == sorted(names)
    assert [path.name for path in tmp_path.iterdir()] == ["a [project]"]
    assert load_set(project, "up").rows() == [("chr1", 2, 9, "chr1:3-9")]
    delete_set(project, "up")
    with pytest.raises(InputError, match="no set named up"):
        load_set(project, "up")
    assert load_set(project, "Up")["start"].to_list() == [1]
