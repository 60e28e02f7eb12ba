"""What the frameworks' consoles have in common."""

import pytest

from rltui.model import Overrides
from rltui.project import read_once
from rltui.runs.snapshot import Options
from tests.helpers import one_run, points, write

RECORD = "(TaskRunner pid=7) step:{n} - critic/score/mean:0.{n} - timing_s/step:2.0\n"
RECORDS = "".join(RECORD.format(n=n) for n in (1, 2, 3))


def printed(*lines):
    return "".join(f"(TaskRunner pid=7) {line}\n" for line in lines)


@pytest.mark.parametrize("text", ["{", "}}", "[(", "it's {"])
def test_brackets_in_a_string_do_not_end_a_printed_config(text, tmp_path):
    config = printed(f"{{'actor_rollout_ref': {{'template': {text!r},", "   'lr': 0.1},", " 'seed': 3}")
    run = one_run(tmp_path, {"train.log": config + RECORDS})
    assert (run.config["seed"], text in run.config.values(), run.warnings) == (3, True, ())


def test_a_printed_config_that_lost_a_line_is_left_out_with_a_warning(tmp_path):
    run = one_run(tmp_path, {"train.log": printed("{'actor_rollout_ref': {'lr':", "   'n': 1}}") + RECORDS})
    assert (run.config, len(points(run, "critic/score/mean"))) == ({}, 3)
    assert "the printed config is not a whole dict" in run.warnings[0]


def test_a_template_reads_a_scripts_own_lines_amid_those_of_ray(tmp_path):
    write(tmp_path, {"train.log": "".join(RECORD.format(n=n) + printed(f"solved {5 * n} of 90") for n in (1, 2, 3))})
    options = Options(overrides=lambda path: Overrides(lines=("solved {solved} of {}",)))
    (run,) = read_once([str(tmp_path)], options).runs
    assert points(run, "solved") == [(1, 5), (2, 10), (3, 15)]
