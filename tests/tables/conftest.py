import gzip

import pytest


@pytest.fixture
def write(tmp_path):
    """Write text, bytes or rows of cells to a file, gzipped if its name says so."""

    def write(name, content):
        if isinstance(content, list):
            content = "".join("\t".join(map(str, row)) + "\n" for row in content)
        data = content.encode() if isinstance(content, str) else content
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return path

    return write
