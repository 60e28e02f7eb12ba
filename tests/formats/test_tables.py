"""Delimited files as people and spreadsheets save them."""

from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rltui.formats.grammars.delimited import DelimitedReader
from rltui.formats.grammars.rows import Axes
from rltui.formats.grammars.tables import Table
from rltui.model import Recording
from tests.helpers import one_run, points

WANTED = [(1000, 1.5), (2000, -2.25), (3000, 1234.5)]
SPELLINGS = {
    "semicolons and decimal commas": "{s};{r}\n1000;1,5\n2000;-2,25\n3000;1234,5\n",
    "grouped with points": "{s};{r}\n1.000;1,5\n2.000;-2,25\n3.000;1.234,5\n",
    "grouped with commas": '{s},{r}\n"1,000",1.5\n"2,000",-2.25\n"3,000","1,234.5"\n',
    "grouped with spaces": "{s};{r}\n1\u202f000;1,5\n2 000;\u22122,25\n3\xa0000;1\xa0234,5\n",
    "quoted decimal commas": '{s},{r}\n1000,"1,5"\n2000,"-2,25"\n3000,"1234,5"\n',
    "as accountants do": "{s},{r}\n1000,\uff11\uff0e\uff15\n2000,(2.25)\n3000,1234.5\n",
    "fenced, with a total": "```csv\nname,{s},{r}\na,1000,1.5\nb,2000,-2.25\nc,3000,1234.5\nTotal,6000,1233.75\n```\n",
    "tabs": "{s}\t{r}\n1000\t1.5\n2000\t-2.25\n3000\t1234.5\n",
    "bars": "{s}|{r}\n1000|1.5\n2000|-2.25\n3000|1234.5\n",
    "all quoted": '"{s}","{r}"\n"1000","1.5"\n"2000","-2.25"\n"3000","1234.5"\n',
    "padded": "{s} , {r}\n1000 , 1.5\n2000 , -2.25\n3000 , 1234.5\n",
    "title and empty rows": "My run, second try\n,\n\n{s},{r}\n\n1000,1.5\n,\n2000,-2.25\n3000,1234.5\n,\n",
    "units": "{s},{r}\n-,(points)\n1000,1.5\n2000,-2.25\n3000,1234.5\n",
    "repeated header": "{s},{r}\n1000,1.5\n{s},{r}\n2000,-2.25\n3000,1234.5\n",
    "a new header": "{s},{r}\n1000,1.5\n2000,-2.25\n{r},extra,{s}\n1234.5,7,3000\n",
    "trailing separators": "{s},{r},\n1000,1.5,\n2000,-2.25,\n3000,1234.5,\n",
    "an index column": ",{s},{r}\n0,1000,1.5\n1,2000,-2.25\n2,3000,1234.5\n",
    "from a file viewer": "Raw Blame\n1\t{s}\t{r}\tlast\n2\t1000\t1.5\n3\t2000\t-2.25\t7\n4\t3000\t1234.5\nFooter\n",
}


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize(
    ("format", "step", "reward"),
    [
        ("csv", "Step", "Reward"),
        ("sb3", "TIME/TOTAL_TIMESTEPS", "Rollout/Ep_Rew_Mean"),
        ("rlpyt", "Diagnostics/CumSteps", "ReturnAverage"),
        ("spinup", "totalenvinteracts", "averageepret"),
    ],
)
def test_spellings(spelling, format, step, reward, tmp_path):
    run = one_run(tmp_path, {"progress.csv": SPELLINGS[spelling].format(s=step, r=reward)})
    assert (run.formats, run.primary, run.warnings) == ((format,), reward, ())
    assert points(run, reward) == WANTED


def test_a_damaged_row_costs_that_row_and_says_where(tmp_path):
    text = 'step,reward,loss\n1,1,1\n2,2\n3,3,33,3,3\nx,4,4\n5,5.x,5\n6,"6,6\n7,7,7\n8,8\0\0,8\n9,9,9\n'
    run = one_run(tmp_path, {"log.csv": text})
    assert points(run, "reward") == [(1, 1), (7, 7), (9, 9)]
    assert points(run, "loss") == [(1, 1), (5, 5), (7, 7), (9, 9)]
    assert run.warnings == (
        "log.csv line 3: 2 cells where the header has 3; row skipped",
        "log.csv line 4: 5 cells where the header has 3; row skipped",
        "log.csv line 5: no number for step; row skipped",
        "log.csv line 6: '5.x' in reward is not a number; cell skipped",
        "log.csv line 7: a quote is never closed; row skipped",
        "log.csv line 9: holds NUL bytes; line skipped",
    )


def test_damage_in_a_columns_first_cell_is_reported_too(tmp_path):
    run = one_run(tmp_path, {"log.csv": "step,reward,phase\n1,#DIV/0!,warm\n2,2,warm\n"})
    assert run.warnings == ("log.csv line 2: '#DIV/0!' in reward is not a number; cell skipped",)


def test_a_spreadsheets_error_at_the_start_of_a_row_is_no_comment(tmp_path):
    run = one_run(tmp_path, {"log.csv": "loss,step,reward\n1,1,1\n#DIV/0!,2,2\n# a note\n#N/A,3,3\n"})
    assert points(run, "reward") == [(1, 1), (2, 2), (3, 3)]
    assert run.warnings == ("log.csv line 3: '#DIV/0!' in loss is not a number; cell skipped",)


def test_a_spreadsheets_day_numbers_are_dates(tmp_path):
    run = one_run(tmp_path, {"log.csv": "date,step,reward\n45292.5,1,1\n45292.75,2,2\n"})
    assert run.metrics["reward"].time.tolist() == [datetime(2024, 1, 1, hour).timestamp() for hour in (12, 18)]


def test_an_ambiguous_comma_is_named_and_not_guessed(tmp_path):
    run = one_run(tmp_path, {"log.csv": "step\treward\n1\t1,250\n2\t7\n"})
    assert points(run, "reward") == [(2, 7)]
    assert "line 2: reward: in '1,250' the comma may mark decimals or thousands" in run.warnings[0]


@pytest.mark.parametrize(
    "spelling", ["%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S", "%d.%m.%Y %H:%M", "%m/%d/%Y %H:%M", "%d %b %Y %H:%M"]
)
def test_dates(spelling, tmp_path):
    dates = [datetime(2024, 3, 12, 23, 50), datetime(2024, 3, 13, 0, 10)]
    rows = "".join(f"{date.strftime(spelling)},{n},{n}\n" for n, date in enumerate(dates))
    run = one_run(tmp_path, {"log.csv": "timestamp,step,reward\n" + rows})
    assert run.metrics["reward"].time.tolist() == [date.timestamp() for date in dates]


def test_ambiguous_dates_leave_the_time_unknown(tmp_path):
    run = one_run(tmp_path, {"log.csv": "date,step,reward\n01/02/2024 10:00,1,1\n01/02/2024 11:00,2,2\n"})
    assert str(run.metrics["reward"].time.tolist()) == "[nan, nan]"
    assert "day or the month first" in run.warnings[0]


def test_a_duration_for_each_row_is_no_clock(tmp_path):
    run = one_run(tmp_path, {"log.csv": "step,reward,time\n1,1,0.5\n2,2,0.4\n3,3,0.6\n4,4,0.3\n"})
    assert points(run, "time")[1] == (2, 0.4)
    assert str(run.track.time[0]) == "nan"


class Plain(DelimitedReader):
    def _read_regular(self, text, first):
        return False


STEP = st.integers(0, 9).map(str)
CELL = st.sampled_from(["1", "2.5", "-3e2", "", " ", "nan", "inf", "NA", "x", " 4 ", "step", "1_0", "[5]"])
NUMBER = st.floats().map(repr) | st.integers().map(str) | st.sampled_from(["", "nan", "1E5", "1e-400", "9" * 25])
ODD = st.sampled_from(
    [" ", "NA", "x", " 4 ", "step", "1_0", "[5]", "true", "null", "-nan", "1e999", "01", "1,5", "],["]
)


@settings(max_examples=600)
@given(
    st.lists(st.tuples(STEP, NUMBER, NUMBER), max_size=6) | st.lists(st.tuples(STEP | CELL, CELL, CELL), max_size=6),
    st.lists(st.tuples(st.integers(0, 6), st.lists(NUMBER | ODD, max_size=4)), max_size=1),
    st.sampled_from(",;\t"),
)
def test_the_fast_paths_equal_the_plain_one(rows, odd_rows, delimiter):
    for place, row in odd_rows:
        rows.insert(place, row)

    def read(kind):
        out = Recording()
        reader = kind(out, Table(("step", "a", "b"), delimiter), Axes({"step": "steps"}))
        reader.feed("".join(delimiter.join(row) + "\n" for row in rows).encode())
        found = {name: str([c.series().step.tolist(), c.series().value.tolist()]) for name, c in out.columns.items()}
        return found, out.warnings

    assert read(DelimitedReader) == read(Plain)
