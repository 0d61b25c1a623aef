import pytest
from qtpy.QtWidgets import QWidget

from tests.figures import made_up


@pytest.fixture
def window(qtbot, session, tmp_path, tmp_path_factory):
    """A parent for dialogs, with a project of its own open in the session."""
    session.show(made_up.copy_of(made_up.analysed(tmp_path_factory.getbasetemp()), tmp_path))
    widget = QWidget()
    widget.show()
    yield widget
    widget.close()
    widget.deleteLater()
