"""Two-column tables between rules."""

from hypothesis import given, settings
from hypothesis import strategies as st

from rltui.formats.grammars.framed import FramedTables
from rltui.formats.grammars.rows import Axes
from rltui.model import Recording
from tests.formats.binary import content

RULE = "-" * 12
ROWS = ["| time/ |   |", "|    step | 5 |", "|    a | 1.5 |", "| b | nan |", "| c | text |", "| d | 1 | 2 |", "| |"]
OTHERS = ["", "stray", f"50%|##| {RULE}", f"{RULE} ", " | e | 3 | ", "| cut | 4", f"| f | {RULE}", "-------"]
TABLE = st.lists(st.sampled_from(ROWS), max_size=5).map(lambda rows: "\n".join([RULE, *rows, RULE]))
ODD = st.sampled_from(["1e12", "nan", "inf", "text", "", "-3"])


@st.composite
def like_tables(draw):
    odd = draw(st.dictionaries(st.tuples(st.integers(0, 24), st.sampled_from("tsa")), ODD, max_size=2))
    rows = {"t": "| clock | {} |", "s": "| time/step | {} |", "a": "| a | {} |"}
    keys = draw(st.sampled_from(["tsa", "sa", "ta"]))
    tables = ([RULE, *(rows[key].format(odd.get((n, key), n)) for key in keys), RULE] for n in range(25))
    return "\n".join(line for table in tables for line in table)


class Plain(FramedTables):
    def lines(self, text):
        for line in text.split("\n"):
            self._one_by_one(line)


@settings(max_examples=300)
@given(st.lists(TABLE | like_tables() | st.sampled_from([RULE, *ROWS, *OTHERS]), max_size=12))
def test_the_fast_path_equals_the_plain_one(pieces):
    def read(kind):
        out = Recording()
        kind(out, Axes({"time/step": "epochs"}, ("clock",))).feed("".join(piece + "\n" for piece in pieces).encode())
        out.flush()
        return content(out)

    assert read(FramedTables) == read(Plain)
