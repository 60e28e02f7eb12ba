"""A result that may be the opponent's is doubted, and a log that gives results in prose is not lost in silence."""

import pytest

from tests.helpers import write


def games(first, second):
    return f"iteration,{first},{second}\n" + "".join(f"{n},{50 - n},{50 + n}\n" for n in range(1, 41))


@pytest.mark.parametrize("sides", [("team1_wins", "team2_wins"), ("black_score", "white_score")])
def test_one_side_of_a_game_is_doubted_until_the_user_names_it(call, tmp_path, sides):
    write(tmp_path, {"runs/log.csv": games(*sides)})
    assert f"the learner's may be {sides[1]}" in call("ls", tmp_path / "runs").err
    call("annotate", tmp_path / "runs", "--headline", sides[1])
    assert call("ls", tmp_path / "runs").err == ""


@pytest.mark.parametrize("names", [("reward_10", "reward_100"), ("team1_wins", "team2_fouls")])
def test_other_numbered_names_raise_no_doubt(call, tmp_path, names):
    write(tmp_path, {"runs/log.csv": games(*names)})
    assert call("ls", tmp_path / "runs").err == ""


def test_a_job_log_with_results_in_prose_is_counted_as_unread(call, tmp_path):
    prose = "".join(f"Well, the loss over all of the maps came to {1 / n:.3f} today\n" for n in range(1, 21))
    write(tmp_path, {"runs/a/log.csv": games("reward", "length"), "runs/build.out": "linked in 1.5 s\n" * 20})
    assert call("ls", tmp_path / "runs").err == ""
    write(tmp_path, {"runs/fit.out": prose})
    assert "fit.out looks like results and was not read" in call("ls", tmp_path / "runs").err
