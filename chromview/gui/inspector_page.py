"""What the inspector's pages with a plot have in common."""

from qtpy.QtWidgets import QSizePolicy, QWidget

from chromview.gui.charts import ChartView
from chromview.gui.session import Item, Session
from chromview.gui.toolkit.controls import passage
from chromview.gui.toolkit.jobs import Latest
from chromview.gui.toolkit.layouts import FLUSH, STRETCH, Part, holder, scrolling, vbox
from chromview.results.study import Study


class InspectorPage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._asked: tuple[Study | None, Item | None] = None, None
        self._describing = Latest(session.jobs, "Describing the selection")
        self.title, self.text, self.place = passage("heading"), passage(), passage("muted")
        self.plot = ChartView(session, font_size=11.0)
        self.plot.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        session.selection_changed.connect(self._refresh)

    def _lay_out(self, *parts: Part) -> None:
        content = holder(vbox(*parts, STRETCH, margins=(8, 4, 2, 6), spacing=4))
        vbox(scrolling(content), on=self, margins=FLUSH)

    def _refresh(self) -> None:
        if (asked := (self._session.study, self._session.selection.item)) != self._asked:
            self._asked = asked
            self._describing.drop()
            self._describe(*asked)

    def _describe(self, study: Study | None, item: Item | None) -> None:
        """The item may be another page's."""
        raise NotImplementedError
