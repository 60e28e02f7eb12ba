"""Short names."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rltui.analysis.shortening import short_names


@pytest.mark.parametrize("pattern", ["sweep/ppo_lr{}_seed{}", "learning_rate={} seed={}"])
def test_a_sweep_keeps_both_its_setting_and_its_seed(pattern):
    names = tuple(pattern.format(lr, seed) for lr in ("0.001", "0.0001") for seed in (1, 2, 3))
    for width in range(12, 20):
        for name, short in short_names(names, width).items():
            assert short.endswith(name[-11:])


def test_a_tune_trial_loses_its_timestamps_first():
    names = tuple(f"PPO_2025-06-01_10-00-00/PPO_3f2a1_0000{n}_{n}_lr=0.{n}_2025-06-01_10-00-0{n}" for n in (1, 2))
    assert list(short_names(names, 18).values()) == ["…00001_1_lr=0.1_…", "…00002_2_lr=0.2_…"]


def test_a_timestamp_stays_where_nothing_else_differs():
    names = tuple(f"outputs/a_long_experiment/2025-06-0{n}_10-00-00" for n in (1, 2))
    assert ["01_" in short for short in short_names(names, 20).values()] == [True, False]


@given(st.lists(st.text("ab_/-~1", max_size=30) | st.text(), max_size=6), st.integers(0, 20))
def test_any_names_fit(names, width):
    short = short_names(tuple(names), width, True)
    assert all(len(short[name]) <= width for name in names)


def test_a_name_is_cut_at_a_folder_where_that_is_enough():
    names = ("sb3/crashed", "sweep/ppo_seed1", "sweep/sac_seed1")
    assert short_names(names, 13)[names[1]] == "…ppo_seed1"
