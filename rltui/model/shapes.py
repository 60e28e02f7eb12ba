"""A kind of line that recurs in a console, and which of its numbers were read."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class LineShape:
    texts: tuple[str, ...]  # around and between the numbers, so one more than those
    numbers: tuple[str, ...]  # as one such line spells them
    names: tuple[str | None, ...]  # under which each is read; None where it is not
    count: int  # among the lines that were looked at

    @property
    def example(self) -> str:
        return "".join(text + number for text, number in zip(self.texts, (*self.numbers, ""), strict=True))

    @property
    def template(self) -> str:
        """With `{name}` for each number that is read, and `{}` for the others."""
        return self._template(self.names)

    def naming(self, index: int, name: str) -> str:
        """The template that reads one of the numbers under a name, and skips the others."""
        return self._template(tuple(name if at == index else None for at in range(len(self.numbers))))

    def _template(self, names: tuple[str | None, ...]) -> str:
        texts = [text.replace("{", "{{").replace("}", "}}") for text in self.texts]
        fields = ["{" + (name or "") + "}" for name in names]
        return "".join(text + field for text, field in zip(texts, (*fields, ""), strict=True))
