import math
from datetime import datetime

import pytest

from rltui.analysis.wording import amount, clock_time, config_text, count, duration, number, pace, parse_amount


def test_numbers():
    values = [412.3, 0.0112, 3e-4, -0.0, 99.97, 1256, -2.6e6, 1e308, math.nan, -math.inf, None]
    assert " ".join(map(number, values)) == "412 0.0112 3e-4 0 100 1256 -2.6e6 1e308 nan -inf ?"
    assert [number(value, 6) for value in (6863360, 412.375, 2.5001e-4)] == ["6.86336e6", "412.375", "2.5001e-4"]


def test_counts():
    assert " ".join(map(count, [936, 2048, 840_000, 999_700, 2.6e6, 1e10, 1e20])) == "936 2048 840k 1M 2.6M 10B 1e20"


def test_one_of_a_unit_is_singular():
    assert [amount(1, unit) for unit in ("episodes", "epochs", "batches")] == ["1 episode", "1 epoch", "1 batch"]
    assert [pace(rate, "steps") for rate in (1.001, 602, 0.05, 1 / 3600)] == [
        "1 step/s",
        "602 steps/s",
        "3 steps/min",
        "1 step/h",
    ]


def test_durations():
    seconds = [-1, 0.4, 45, 59.7, 250, 3599.9, 4320, 119_100, 275_000, math.inf, math.nan]
    assert "|".join(map(duration, seconds)) == "0s|0.4s|45s|1m|4m 10s|1h|1h 12m|33h 5m|3d 4h|>100y|?"


@pytest.mark.parametrize(
    ("day", "text"),
    [
        ((2030, 1, 7), "today 18:40"),
        ((2030, 1, 8), "tomorrow 18:40"),
        ((2030, 1, 11), "Fri 18:40"),
        ((2030, 2, 3), "3 Feb 18:40"),
        ((2021, 2, 3), "3 Feb 2021"),
        ((2900, 1, 1), "?"),
    ],
)
def test_clock_times(day, text):
    assert clock_time(datetime(*day, 18, 40).timestamp(), datetime(2030, 1, 7, 9).timestamp()) == text


def test_amounts():
    texts = ["10M", "1e6", " 4.1m", "50,000", "50_000", "2 k", "1B"]
    assert list(map(parse_amount, texts)) == [1e7, 1e6, 4_100_000, 50_000, 50_000, 2000, 1e9]


@pytest.mark.parametrize("text", ["", "M", "0", "-5", "nan", "inf", "1e999", "1,5M", "ten", "."])
def test_what_is_no_amount(text):
    with pytest.raises(ValueError, match="10M"):
        parse_amount(text)


def test_config_values():
    values = [None, True, 0.0003, -math.inf, "", "a\x1bb", [64, "é"]]
    assert list(map(config_text, values)) == ["null", "true", "0.0003", "-inf", '""', r"a\x1bb", '[64, "é"]']
