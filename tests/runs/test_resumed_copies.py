"""A training that was resumed into new files, with some metrics by episode and some by step."""

import math

import rltui
from tests.helpers import points, write
from tests.runs.test_merging import T0, event, simple, tfrecord, version_event


def reward(episode):
    return round(episode + 5 * math.sin(episode), 3)


def events(episodes, start):
    records = (
        tfrecord(event(T0 + start + n, step, simple(tag, reward(n))))
        for n in episodes
        for tag, step in (("reward/by_episode", n), ("reward/by_step", n * 1000))
    )
    name = f"tb/events.out.tfevents.{T0 + start}.box.{start + 1}.0"
    return {name: tfrecord(version_event(T0 + start)) + b"".join(records)}


def table(episodes):
    return "episode,reward\n" + "".join(f"{n},{reward(n)}\n" for n in episodes)


def test_a_resume_whose_first_point_counts_episodes_is_no_new_training(tmp_path):
    (run,) = rltui.load(write(tmp_path, events(range(1, 31), 0) | events(range(31, 51), 500)))
    assert [step for step, _ in points(run, "reward/by_episode")] == list(range(1, 51))


def test_a_new_training_in_the_same_folder_still_is_one(tmp_path):
    assert len(rltui.load(write(tmp_path, events(range(1, 31), 0) | events(range(1, 21), 500)))) == 2


def test_the_table_of_a_resume_joins_the_events_that_end_as_it_does(tmp_path):
    tables = {"logs/log_0.csv": table(range(1, 31)), "logs/log_1.csv": table(range(31, 51))}
    (run,) = rltui.load(write(tmp_path, events(range(1, 51), 0) | tables))
    assert points(run, "reward") == [(n, reward(n)) for n in range(1, 51)]
