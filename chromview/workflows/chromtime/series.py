"""A part's stored tracks, as the engine takes them."""

from chromview.project import Import, Library
from chromview.workflows.chromtime.plan import imports_of
from chromview_core.chromtime.background import TimePoint
from chromview_core.chromtime.options import Options
from chromview_core.design import Design
from chromview_core.errors import InputError
from chromview_core.tracks import Track


def time_point(samples: Design, options: Options, library: Library) -> TimePoint:
    """These samples pooled. A control that several of them share counts once."""

    def tracks(imports: list[Import | None]) -> list[Track]:
        by_content = {library.name(wanted): wanted for wanted in imports if wanted}
        return [_stored(library, wanted) for wanted in by_content.values()]

    if library.genome is None:
        raise InputError("the project has no genome")
    pairs = [imports_of(sample, options) for sample in samples]
    reads, controls = tracks([own for own, _ in pairs]), tracks([control for _, control in pairs])
    return TimePoint(reads, controls, library.genome, options)


def _stored(library: Library, wanted: Import) -> Track:
    track = library.track(wanted)
    if track is None:
        cause = "the project does not hold the counts that this run used; run ChromTime again"
        raise InputError(cause, wanted.file)
    return track
