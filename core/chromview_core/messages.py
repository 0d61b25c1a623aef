"""Text for users that keeps what it is made of, so that each interface can word it its own way.

Each is a `str` in the command line's terms. Join with `+`: an f-string keeps only that text.
"""

import re
from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple, Self

Level = Literal["result", "info", "warning"]


class Mention(NamedTuple):
    """An option, by its keyword, and perhaps a value for it. Without one, a command."""

    option: str
    value: str = ""

    def __str__(self) -> str:
        if not self.option:
            return f"`chromview {self.value}`"
        return f"--{self.option.replace('_', '-')} {self.value}".strip()


class Message(str):
    parts: tuple[str | Mention, ...]

    def __new__(cls, parts: Iterable[str | Mention]) -> Self:
        own = tuple(parts)
        message = super().__new__(cls, "".join(map(str, own)))
        message.parts = own
        return message

    def __add__(self, other: str) -> "Message":
        return Message((*self.parts, *parts_of(other)))

    def __radd__(self, other: str) -> "Message":
        return Message((*parts_of(other), *self.parts))

    def __reduce__(self) -> tuple[object, ...]:
        return Message, (self.parts,)


class Note(Message):
    """What a run found (`result`), what it chose (`info`), or what needs attention (`warning`)."""

    level: Level

    def __new__(cls, text: str, level: Level = "warning") -> Self:
        note = super().__new__(cls, parts_of(text))
        note.level = level
        return note

    def __radd__(self, other: str) -> "Note":
        return Note(super().__radd__(other), self.level)

    def __reduce__(self) -> tuple[object, ...]:
        return Note, (Message(self.parts), self.level)


def mention(option: str, value: object = "") -> Message:
    return Message([Mention(option, str(value))])


def mention_run(command: str) -> Message:
    """The window names the button that does the same."""
    return mention("", command)


def as_note(text: str) -> Note:
    """Plain text is a warning."""
    return text if isinstance(text, Note) else Note(text)


def parts_of(text: str) -> tuple[str | Mention, ...]:
    return text.parts if isinstance(text, Message) else (text,)


def with_quotes(text: str) -> str:
    """For readers away from a terminal, who do not know backticks."""
    return re.sub(r"`([^`]+)`", r"“\1”", text)


def worded(text: str, word: Callable[[Mention], str]) -> str:
    return "".join(word(it) if isinstance(it, Mention) else it for it in parts_of(text))
