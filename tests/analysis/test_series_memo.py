import numpy as np

from rltui.model import Column
from rltui.model.series import SeriesMemo


def growing(*sizes):
    column = Column("steps")
    for size in sizes:
        column.extend(*np.ones((3, size)))
        yield column.series()


def test_an_append_costs_only_its_points_and_an_older_series_gets_its_own_result():
    memo, read = SeriesMemo[float](), []

    def total(series):
        def extend(known, start):
            read.append(len(series) - start)
            return known + series.value[start:].sum()

        return memo.extended(series, (), 0.0, extend)

    short, long = growing(100, 2)
    assert [total(one) for one in (short, long, long, short, long)] == [100, 102, 102, 100, 102]
    assert read == [100, 2, 100]


def test_a_result_is_kept_for_its_length_and_the_last_inputs():
    memo = SeriesMemo[object](most=2)
    short, long = growing(3, 1)
    first = memo.get(short, "a", object)
    assert memo.get(long, "a", object) is not first
    assert memo.get(short, "a", object) is first
    memo.get(long, "b", object)
    assert memo.get(short, "a", object) is not first


def test_a_lasting_result_outlives_an_append_but_belongs_to_one_column():
    memo = SeriesMemo[object]()
    short, long = growing(3, 1)
    assert memo.lasting(short, (), object) is memo.lasting(long, (), object)
    assert memo.lasting(long.copy(), (), object) is not memo.lasting(long, (), object)
