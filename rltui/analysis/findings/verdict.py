"""Is it learning? One judgement of the headline, and of how the task is going, which the findings share."""

from __future__ import annotations

from typing import Literal, NamedTuple, get_args

import numpy as np

from rltui.analysis.findings.course import FALLEN, WINDOWS, Scaled, scaled_of
from rltui.analysis.findings.curve import curve_of, scatter
from rltui.analysis.findings.jumps import is_rounding, jumps_of, shift_at
from rltui.analysis.metrics import summary
from rltui.analysis.reduce import mean, middle
from rltui.analysis.wording import amount, count, number
from rltui.frameworks.catalogue import signals_of, starts_trained
from rltui.model import Run, printable
from rltui.model.series import SeriesMemo
from rltui.vocabulary import Kind, kind_of, words
from rltui.vocabulary.signals import Signal, tells_of_skill

LearningState = Literal["improving", "plateaued", "flat", "collapsed", "unknown"]
LEARNING_STATES: tuple[LearningState, ...] = get_args(LearningState)

SURE_POINTS = 20  # a rise shows in fewer; that there is none, or that it is lost, does not
BAND = 0.05  # of the gain: what still counts as the same level
FINEST_BAND = 1e-4  # of the range, for a curve that settles at zero with no noise
LONGEST_DIP = 1 / 8  # of the run: a fall that has lasted longer is a collapse, whatever came before
LATE_START = 0.2  # a curve that begins after this share of its steps does not show how the run began
BELOW_START = 5.0  # standard errors
NOTABLE = 0.15  # of a trained model's score: with no gain to measure a fall against, a smaller one is only a drift
SMALL_LOSS = 0.1  # a policy gradient's loss begins below this, and grows with its KL term in a healthy run

FEWEST_RECORDS, MOST_RECORDS = 10, 500  # an ordinary curve may rise at fewer points, and records are rarer
_RECORD_WORDS = frozenset(("best", "record", "high", "highest", "highscore", "max", "maximum"))

SOLVED = 0.9  # of a score that runs up to 1
MUCH_OF_GAIN, MOST_OF_GAIN = 0.4, 0.6
CLEAR = 3.0  # times the noise


class Learning(NamedTuple):
    state: LearningState = "unknown"
    since_step: float | None = None  # on the headline's axis
    evidence: str = "not judged"  # safe to show


_VERDICTS = SeriesMemo[Learning]()


@np.errstate(all="ignore")
def learning_of(run: Run) -> Learning:
    if run.loading:  # the end of a half-read curve is not the end of the run
        return Learning(evidence="the log is still being read")
    if run.mixed:
        return Learning(evidence="two trainings are mixed in its log")
    if run.kind == "evaluation":
        return Learning(evidence=printable(f"not a training: {run.interpretation.kind.reason}"))
    if run.doubts:
        return Learning(evidence=printable(f"in doubt: {run.doubts[0].message}"))
    name = run.primary
    if name is None or name not in run.metrics:
        return Learning(evidence="there is no headline metric")
    trained = starts_trained(run)

    def make() -> Learning:
        state, since, text = _judge(run, name, trained)
        return Learning(state, since, printable(f"{name} {text}"))

    return _VERDICTS.get(run.metrics[name], (name, run.lower_is_better, trained), make)


def is_record_highs(run: Run, name: str) -> bool:
    """Whether it is the best so far, which rises by luck alone and cannot show a fall."""
    series, said = run.metrics[name], set(words(name))
    if "new" in said and said & _RECORD_WORDS:  # even where two launches wrote it at once
        return True
    # Without such a name: a score that is printed only at odd episodes, and is higher each time.
    odd = series.unit == "episodes" and FEWEST_RECORDS <= len(series) <= MOST_RECORDS
    if not (said & _RECORD_WORDS or (odd and 2 * len(np.unique(np.diff(series.step))) > len(series))):
        return False
    gains = np.diff(series.value)[np.diff(series.step) >= 0] * (-1 if run.lower_is_better else 1)
    return bool((gains >= 0).all() and gains.any() and (said & _RECORD_WORDS or gains.all()))


def begins_late(run: Run, name: str) -> bool:
    """Whether the log is the tail of a run, or of one that was resumed."""
    figures = summary(run.metrics[name])
    spacing = (figures.last_step - figures.first_step) / max(figures.count - 1, 1)
    return figures.first_step - spacing > LATE_START * figures.last_step


def _judge(run: Run, name: str, trained: bool) -> tuple[LearningState, float | None, str]:
    figures, scaled = summary(run.metrics[name]), scaled_of(run, name)
    if not tells_of_skill(name):
        return "unknown", None, "does not show how well the agent does"
    if is_record_highs(run, name):
        return "unknown", None, "holds only the best so far, which cannot show whether it learns"
    if not np.isfinite(run.metrics[name].value[-max(3, figures.count // 8) :]).any():
        return "unknown", None, "has no recent value that is a number"
    if scaled is None:
        if figures.moves or figures.count < SURE_POINTS:
            return "unknown", None, f"has too few points to tell: {count(figures.count)}"
        text = f"is {number(figures.min)} at all {count(figures.count)} points"
        return _flat(run, name, figures.first_step, text)
    course, points = scaled.course, len(scaled.raw)
    start, now = scaled.value(course.start), scaled.value(scaled.now)
    risen = course.risen and not is_rounding(scaled.level, scaled.value(course.best) - start)
    verb = "rose" if run.lower_is_better else "fell"
    if trained and points >= SURE_POINTS and (fall := _below_start(scaled)):
        left, began = fall
        text = f"{verb} from its first level of {number(began)} to {number(now)} at {scaled.place(left)}"
        return "collapsed", scaled.step.item(left), f"{text} and has not recovered"
    if course.fallen and points >= SURE_POINTS and (onset := _collapse(scaled, risen)) is not None:
        best = number(scaled.value(course.best))
        if risen and _is_another_dip(scaled):
            text = f"has slipped from {best} to {number(now)} since {scaled.place(onset)}"
            return "plateaued", scaled.step.item(onset), f"{text}, but came back from a longer dip before"
        text = f"{verb} from {best} to {number(now)} at {scaled.place(onset)} and has not recovered"
        return "collapsed", scaled.step.item(onset), text
    if risen and not course.fallen:
        return _learned(scaled, "fell" if run.lower_is_better else "rose")
    if points < SURE_POINTS:
        return "unknown", None, f"shows no clear gain in {amount(points, 'points')}, which is too few to tell"
    first, late = mean(scaled.raw[: max(1, points // 32)]), mean(scaled.raw[-points // 4 :])
    text = f"has not improved beyond its noise, and is near {number(scaled.value(late))}"
    if first - late > 4 * course.error and number(scaled.value(first)) != number(scaled.value(late)):
        text = f"is near {number(scaled.value(late))}, worse than the {number(scaled.level[0])} that it began with"
    return _flat(run, name, scaled.step.item(0), text)


def _flat(run: Run, name: str, since: float, text: str) -> tuple[LearningState, float | None, str]:
    if begins_late(run, name):
        return "unknown", None, f"{text}, but the log begins only at {count(since)} {run.metrics[name].unit}"
    return "flat", since, text


def _learned(scaled: Scaled, verb: str) -> tuple[LearningState, float | None, str]:
    course, smooth = scaled.course, scaled.smooth
    start, band = number(scaled.value(course.start)), max(BAND * (course.best - course.start), course.error)
    last_eighth = max(2, len(scaled.clean) // 8)
    late = mean(scaled.clean[-last_eighth:])
    overshot = course.best - late > 3 * band
    # After a very bad start, a small share of the gain can still be many times the level itself.
    own_size = abs(scaled.value(late) / (scaled.best - scaled.worst))
    near = min(band, max(NOTABLE * own_size, scatter(scaled.raw[-2 * last_eighth :])[0], FINEST_BAND))
    peak = int(smooth.argmax()) if overshot else 0
    reached = peak + int((smooth[peak:] < late + band if overshot else smooth > late - near).argmax())
    reached += scaled.width // 2
    only_just = near < band and not overshot and reached >= len(scaled.clean) - last_eighth
    if course.rising or only_just:
        since = int((smooth[: smooth.argmax() + 1][::-1] < course.start + band).argmax())
        since = int(smooth.argmax()) - since if since else 0
        earlier = len(smooth) * 2 // 3
        text = f"{verb} from {start} to {number(scaled.value(scaled.now))}"
        text += f", and was {number(scaled.value(smooth.item(earlier)))} at {scaled.place(earlier + scaled.width // 2)}"
        return "improving", scaled.step.item(since), text
    text = f"{verb} from {start}, and has stayed near {number(scaled.value(late))} since {scaled.place(reached)}"
    if overshot:
        text += f"; its best was {number(scaled.value(course.best))}"
    return "plateaued", scaled.step.item(reached), text


def _is_another_dip(scaled: Scaled) -> bool:
    """Whether the curve has already come back from a longer stay below the middle of this fall."""
    above = np.flatnonzero(scaled.smooth >= (scaled.smooth.max() + scaled.now) / 2)
    if len(above) < 2:
        return False
    return bool(len(scaled.smooth) - above[-1] <= min(np.diff(above).max(), LONGEST_DIP * len(scaled.smooth)))


def _below_start(scaled: Scaled) -> tuple[int, float] | None:
    """Where the curve left its first level for a lastingly worse one, and that first level as logged."""
    raw, lasting = scaled.raw, max(8, len(scaled.raw) // 8)
    late = mean(raw[-lasting:])
    # The start may have lasted one point or most of the run, so it is the stretch that differs most surely.
    lengths = np.arange(1, len(raw) - lasting + 1)
    starts = raw[:-lasting].cumsum() / lengths
    errors = scaled.course.error * np.sqrt(len(raw) / WINDOWS * (1 / lengths + 1 / lasting))
    surest = int(((starts - late) / errors).argmax())
    start, fall = starts.item(surest), starts.item(surest) - late
    if not fall > BELOW_START * errors[surest]:
        return None
    opening = mean(raw[: surest + 1][: max(3, surest // 16)])
    if not opening > late + fall / 2 > scaled.now:  # it gained first, or is coming back
        return None
    if surest < 2 and raw[3:].max() >= start:  # a lucky batch
        return None
    began, ended = scaled.value(start), scaled.value(late)
    if abs(began - ended) < NOTABLE * max(abs(began), abs(ended)):
        return None
    if kind_of(scaled.curve.name) is Kind.LOSS and began < SMALL_LOSS:
        return None
    return int((raw[:-1] - start + fall / 4).cumsum().argmax()) + 1, began


def _collapse(scaled: Scaled, risen: bool) -> int | None:
    """Where the fall began, if there was something to lose."""
    course, clean, peak = scaled.course, scaled.clean, int(scaled.smooth.argmax())
    halfway = (scaled.smooth.item(peak) + scaled.now) / 2
    if not (risen and course.best - course.start > (course.best - scaled.now) / 4):
        # A policy that was good from the start can only drop off its level. A slide is none: penalties add up as the
        # first episodes lengthen.
        drops = (shift for shift, _ in jumps_of(scaled) if shift.size < -1 / 2 and shift.onset >= len(clean) / 4)
        return next((shift.onset for shift in drops if scaled.now < 1 / 2), None)
    # A few lucky episodes are no skill.
    if np.count_nonzero(clean > halfway) < max(5, len(clean) // 64):
        return None
    # The middle of the fall is where the curve last came down through the level halfway.
    at = min(peak + int((clean[peak:] - halfway).cumsum().argmax()) + 1, len(clean) - 1)
    shift = shift_at(scaled.raw, clean, at, 4 * scaled.width)
    return shift.onset if shift and shift.size < 0 else at


def is_solved(run: Run, step: float = np.inf) -> bool:
    """Whether it was solved by this step, going by a success rate, or else by the headline.

    No log says what the best return is. So one that is not a share counts as solved once it has risen and levelled.
    """
    rates = signals_of(run).get(Signal.SUCCESS, ())
    for name in (*rates, *([run.primary] if run.primary and not run.lower_is_better else [])):
        figures = summary(run.metrics[name])
        if figures.min >= -1 and figures.max <= 1:
            curve = curve_of(name, run.metrics[name])
            level = curve.level[curve.step <= step]
            return len(level) > 0 and mean(level[-max(3, len(level) // 16) :]) >= SOLVED
    return learning_of(run).state == "plateaued"


def learned_between(run: Run, first: float, last: float) -> bool:
    """Whether the headline made much of its gain between these steps, and has kept it."""
    if learning_of(run).state not in ("improving", "plateaued") or not (scaled := scaled_of(run, run.primary or "")):
        return False
    return scaled.near(last) - scaled.near(first) > MUCH_OF_GAIN * (scaled.course.best - scaled.course.start)


def gained_since(run: Run, step: float) -> bool:
    """Whether the headline has clearly risen since this step, by most of its gain. It tells sooner than the verdict."""
    if run.primary is None or not (scaled := scaled_of(run, run.primary)):
        return False
    gain = scaled.now - scaled.near(step)
    return gain > max(CLEAR * scaled.course.error, MOST_OF_GAIN * (scaled.smooth.max() - scaled.course.start))


def held_out_fell_since(run: Run, step: float) -> bool:
    """Whether a held-out score has twice been clearly below its best since this step. Three evaluations will do."""
    for name in signals_of(run)[Signal.HELD_OUT_SCORE]:
        level, steps = curve_of(name, run.metrics[name]).last_launch()
        since = level[max(0, np.count_nonzero(steps <= step) - 1) :]
        if len(since) >= 3:
            noise = middle(np.abs(np.diff(level, 2)))
            if since.max() - since[-2:].max() > max(CLEAR * noise, FALLEN[0] * np.ptp(level)):
                return True
    return False
