"""A home-made console is read by the lines that recur with its step, and by the user's templates."""

import random
from itertools import pairwise

import pytest

import rltui
from rltui.formats.consoles import keyvalue
from rltui.formats.consoles.shapes import shapes_in
from rltui.formats.grammars.templates import fields_in, parse_template
from rltui.model import Overrides
from tests.formats.specimens import lines, sb3_table
from tests.formats.test_fast_paths import said
from tests.helpers import one_run, points, write


def each(pattern, steps=(1, 2, 3, 4)):
    return lines(*(pattern.format(n=n) for n in steps))


def run_of(folder, text, *templates, step=None):
    files = {"train.log": text}
    if templates:
        chosen = f"step = '{step}'" if step else ""
        files["rltui.toml"] = f"version = 1\n[[runs]]\nmatch = '*'\nlines = {list(templates)!r}\n{chosen}\n"
    return one_run(folder, files)


OWN = each("[{n:03}|{n}k fr] R=-{n}.5±0.2 (won {n}/9) | td 0.{n} Vmax {n}.0 | bonus_reward 0.5")
BANNER = lines("Epochs: 2", "Batch Size: 16", "Seed: 3", "  Reward terms: 4")
RELAUNCHED = "".join(BANNER + each("Step {n} | Loss: 0.{n}\n  Step time: 1.{n}s", (20, 25, 30)) for _ in range(3))


def test_every_named_number_beside_the_step_is_a_metric(tmp_path):
    run = run_of(tmp_path, OWN)
    last = {name: points(run, name)[-1] for name in run.metrics}
    assert last == {n: (4000, v) for n, v in {"R": -4.5, "won": 4, "td": 0.4, "Vmax": 4, "bonus_reward": 0.5}.items()}


def test_a_count_before_its_unit_is_the_step_and_a_mean_is_none(tmp_path):
    run = run_of(tmp_path, each("[  {n}00 eps] reward=0.{n} steps=7.{n}"))
    assert (run.track.reached, run.track.unit, points(run, "steps")[0]) == (400, "episodes", (100, 7.1))


def test_a_banner_gives_neither_a_metric_nor_the_axis(tmp_path):
    runs = rltui.load(write(tmp_path, {"train.log": RELAUNCHED}))
    assert {(run.primary, run.track.reached, *sorted(run.metrics)) for run in runs} == {
        ("Loss", 30, "Loss", "Step time")
    }


def test_lines_before_the_first_step_are_config_unless_they_recur(tmp_path):
    opening = lines("Batch Size: 16", "Most steps in one episode: 900", "  warmup_iters ........ 50", "Queue: 0")
    run = run_of(tmp_path, "Load time: 3.2\n" + opening + each("Episode {n} reward: {n}\nQueue: {n}"))
    assert run.config == {"Batch Size": 16, "Most steps in one episode": 900, "warmup_iters": 50}
    assert (run.track.done.tolist(), len(points(run, "Queue"))) == ([1, 2, 3, 4], 4)


@pytest.mark.parametrize("group", ["tensor([0., 1., 1., 1.])", "[0.0, 1.0, 1.0, 1.0]", "[0. 1. 1. 1.]"])
def test_a_list_of_rewards_is_its_mean_and_another_list_is_nothing(group, tmp_path):
    run = run_of(tmp_path, each(f"step={{n}} rewards: {group} actions: {group}"))
    assert (list(run.metrics), points(run, "rewards")[0]) == (["rewards"], (1, 0.75))


def test_two_rewards_under_one_name_are_both_read(tmp_path):
    run = run_of(tmp_path, each("steps: {n}, mean reward: 0.5, {n}.25, fps: 3"))
    assert (points(run, "mean reward")[-1], points(run, "mean reward (2)")[-1]) == ((4, 0.5), (4, 4.25))


@pytest.mark.parametrize(
    "noise",
    [
        "Let a = {n} and b = 7.",
        "Step 1: Add the sides",
        "Step 2: Take x = {n} of them",
        "Answers: ['We can see that the sum must be total = {n}', 'First,\\nscore: {n}']",
        "ERROR request failed, status=429, retry_after={n}",
        "RateLimitError(status_code=429, attempt={n})",
        "Error code: 400 - {{'limit': 4096, 'tokens': {n}}}",
    ],
)
def test_answers_and_errors_are_nothing(noise, tmp_path):
    run = run_of(tmp_path, each("Step {n}, reward: 0.{n}\n" + noise, (10, 20, 30, 40)))
    assert (list(run.metrics), run.track.done.tolist()) == (["reward"], [10, 20, 30, 40])


def test_a_name_in_lines_that_never_recur_is_nothing(tmp_path):
    text = "".join(f"step={n} loss=0.{n}\n{word}, width = {n}\n" for n, word in enumerate(["Now", "Hmm", "Right"], 1))
    assert list(run_of(tmp_path, text).metrics) == ["loss"]


def test_a_sentence_must_recur_even_with_a_word_of_learning(tmp_path):
    answer = "She played for a long time and came home late, final score: 12\n"
    run = run_of(
        tmp_path, each("step={n} loss=0.{n}\nOver all of the games played so far the agent has, reward: {n}") + answer
    )
    assert {name: len(series) for name, series in run.metrics.items()} == {"loss": 4, "reward": 4}


@pytest.mark.parametrize("heading", ["Step {n}:", "Metrics at step {n}:", "=== Step {n} ===", "Results for step {n}:"])
def test_an_indented_block_has_the_step_of_its_heading(heading, tmp_path):
    run = run_of(tmp_path, each(heading + "\n  reward: {n}\n  critic:\n    loss: 0.{n}", (10, 20, 30)))
    assert (points(run, "reward")[-1], points(run, "critic/loss")[0]) == ((30, 30), (10, 0.1))


def test_so_has_that_of_an_evaluation(tmp_path):
    run = run_of(tmp_path, each("Step {n}5:\n  reward: 1\nEvaluation at step {n}0:\n  reward: 9\n  wins: 2"))
    assert (points(run, "reward")[-1], points(run, "eval/reward")[-1]) == ((45, 1), (40, 9))
    assert (len(points(run, "reward")), len(points(run, "eval/wins"))) == (4, 4)


def test_two_words_for_one_step(tmp_path):
    run = run_of(tmp_path, each("Iteration {n}: reward={n}\nstep={n} loss=0.{n}"))
    assert (sorted(run.metrics), points(run, "reward")) == (["loss", "reward"], [(n, n) for n in (1, 2, 3, 4)])


def test_two_counts_that_differ_stay_apart(tmp_path):
    run = run_of(tmp_path, each("step={n}00 loss=0.{n}\nEpisode {n} reward={n}"))
    assert points(run, "reward")[-1] == (400, 4)


def test_a_generation_by_its_short_name(tmp_path):
    assert points(run_of(tmp_path, each("Gen {n} best fitness: {n}.5")), "best fitness")[-1] == (4, 4.5)


def test_a_template_adds_to_what_is_read(tmp_path):
    run = run_of(tmp_path, OWN + ">> greedy @ 4000: 7.5\n", "±{spread} (", "greedy @ {}: {greedy}")
    assert (points(run, "spread")[0], points(run, "greedy"), points(run, "R")[0]) == (
        (1000, 0.2),
        [(4000, 7.5)],
        (1000, -1.5),
    )


def test_a_template_makes_a_log_and_can_name_its_step(tmp_path):
    text = each("<{n}0> ~ {n},000.5")
    assert not list(rltui.load(write(tmp_path, {"train.log": text})))
    assert points(run_of(tmp_path, text, "<{}> ~ {gold}"), "gold")[-1] == (4, 4000.5)
    assert points(run_of(tmp_path, text, "<{day}> ~ {gold}", step="day"), "gold")[-1] == (40, 4000.5)


def test_a_template_reads_lines_amid_those_of_a_framework(tmp_path):
    text = "".join(sb3_table(100 * n, n) + f"coins -> {n}\n" for n in (1, 2, 3))
    run = run_of(tmp_path, text, "coins -> {coins}")
    assert (run.formats, points(run, "coins")) == (("sb3",), [(100, 1), (200, 2), (300, 3)])


@pytest.mark.parametrize(
    ("template", "line", "found"),
    [
        ("loss={x}", "val_loss=1 loss=2e-3", "2e-3"),
        ("at {x} fr", "at   1.5M fr", "1.5M"),
        ("took {x}", "took 20ms", "20ms"),
        ("took {x}s", "took 20s", "20"),
        ("r {x} |", "r tensor(-0.5) |", "-0.5"),
        ("{{'a': {x}}}", "{'a': nan}", "nan"),
        ("({},{x})", "(1,200)", "200"),
        ("a.*b {x}", "aab 1", None),
    ],
)
def test_a_template_is_literal_text_with_numbers_in_any_spelling(template, line, found):
    assert [line[place] for _, place in fields_in(line, [template])] == ([found] if found else [])


def test_digits_are_never_dealt_out_in_several_ways():
    assert not list(fields_in("1" * 5000, ["{}1" * 60 + "{x}!"]))


@pytest.mark.parametrize("template", ["a {x", "only {}", "{a}{b}", "{a} {a}", "{a}" + "x" * 3000])
def test_a_faulty_template_is_refused(template):
    with pytest.raises(ValueError, match="template"):
        parse_template(template)


def test_a_shape_shows_what_was_read_and_gives_a_template_for_the_rest(tmp_path):
    (shape,) = run_of(tmp_path, OWN).shapes
    assert (shape.count, shape.example) == (4, OWN.splitlines()[-1])
    assert shape.template.startswith("[{}|{frames} fr] R={R}±{} (won {won}/")
    assert points(run_of(tmp_path, OWN, shape.naming(3, "spread")), "spread")[-1] == (4000, 0.2)


def test_digits_in_a_word_are_a_number_only_if_they_move_on():
    (shape,) = shapes_in(each("2026-01-05 10:00:0{n} INFO {{l2: {n}.5}} saved net_{n}.pt"))
    assert shape.template == "{{l2: {}}} saved net_{}.pt"


@pytest.mark.parametrize("templates", [(), ("±{spread}",)])
def test_any_split_gives_the_same_run(templates):
    noise = random.Random(1)
    pattern = "[{n} eps] reward={n}.5±0.1 | td 0.{n}\nIter {n}\n  Queue: {n}"
    text = "".join(BANNER + each(pattern, range(start, 300)) + "Eval at episode 9:\n  wins: 1\n" for start in (1, 200))
    claim = keyvalue.FORMAT.last_resort(text, Overrides(lines=templates))
    cuts = [0, *sorted(noise.sample(range(len(text)), 60)), len(text)]
    pieces = [text[start:stop] for start, stop in pairwise(cuts)]
    assert said(claim, [text]) == said(claim, pieces) == said(claim, text.splitlines(keepends=True))
