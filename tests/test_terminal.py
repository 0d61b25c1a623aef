import sys
from argparse import Namespace

from chromview.cli.terminal import say, terminal_runtime


def test_a_message_takes_the_place_of_the_progress(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with terminal_runtime(Namespace(threads=1)) as runtime:
        runtime.report("Reading", 0.5)
        say("Added")
    assert capsys.readouterr().err.split("\r")[-3:] == ["Reading 50%", " " * 11, "Added\n"]
