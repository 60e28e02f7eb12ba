"""Two-column tables between rules."""

from hypothesis import given, settings
from hypothesis import strategies as st

from rltui.formats.grammars.framed import FramedTables
from rltui.formats.grammars.rows import Axes
from rltui.model import Recording

RULE = "-" * 12
ROWS = ["| time/ |   |", "|    step | 5 |", "|    a | 1.5 |", "| b | nan |", "| c | text |", "| d | 1 | 2 |", "| |"]
OTHERS = ["", "stray", f"50%|##| {RULE}", f"{RULE} ", " | e | 3 | ", "| cut | 4", f"| f | {RULE}", "-------"]
TABLE = st.lists(st.sampled_from(ROWS), max_size=5).map(lambda rows: "\n".join([RULE, *rows, RULE]))


class Plain(FramedTables):
    def lines(self, text):
        self._one_by_one(text)


@settings(max_examples=300)
@given(st.lists(TABLE | st.sampled_from([RULE, *ROWS, *OTHERS]), max_size=12))
def test_the_fast_path_equals_the_plain_one(pieces):
    def read(kind):
        out = Recording()
        kind(out, Axes({"time/step": "steps"})).feed("".join(piece + "\n" for piece in pieces).encode())
        out.flush()
        return [(name, str((one.series().step, one.series().value))) for name, one in out.columns.items()]

    assert read(FramedTables) == read(Plain)
