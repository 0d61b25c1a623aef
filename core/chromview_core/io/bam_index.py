"""Opening BAM and CRAM with pysam, for their headers and for the reads at one locus."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from chromview_core.errors import InputError

if TYPE_CHECKING:
    from pysam import AlignmentFile

# Only flags, positions, CIGARs and mates are decoded. htslib needs a reference for bases alone,
# so it never looks for one, on this machine or on the network.
CRAM_OPTIONS = ("required_fields=0x1ee", "decode_md=0")
_CRAM_END_BYTES = 38


@contextmanager
def open_alignments(path: Path, index: Path | None = None) -> Iterator["AlignmentFile"]:
    import pysam

    with path.open("rb") as raw:
        is_cram = raw.read(4) == b"CRAM"
        raw.seek(max(0, path.stat().st_size - _CRAM_END_BYTES))
        if is_cram and b"\xe0EOF" not in raw.read():
            raise InputError("the file is truncated: CRAM's end-of-file marker is missing", path)
    options = [option.encode() for option in CRAM_OPTIONS if is_cram]
    pysam.set_verbosity(0)
    try:
        with pysam.AlignmentFile(
            str(path.absolute()),  # htslib would take `s3:x.bam` for an address.
            index_filename=str(index.absolute()) if index else None,
            check_sq=False,
            format_options=options,  # type: ignore[arg-type]
        ) as file:
            yield file
    except (OSError, ValueError) as error:
        raise InputError(f"the file or its index is damaged ({error})", path) from error


def find_index(path: Path) -> Path | None:
    """The index beside the file, unless it is empty."""
    suffixes = (".bai", ".csi", ".crai")
    names = [stem + suffix for stem in (path.name, path.stem) for suffix in suffixes]
    is_cram = path.suffix.lower() == ".cram"
    places = (path.with_name(name) for name in names if name.endswith(".crai") == is_cram)
    return next((place for place in places if place.is_file() and place.stat().st_size), None)
