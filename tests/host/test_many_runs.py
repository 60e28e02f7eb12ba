"""A run that changes costs nothing for the runs beside it."""

import sys
from contextlib import closing
from dataclasses import replace

from rltui import userdata
from rltui.host.observer import Observer
from rltui.host.probe import Probe
from rltui.host.sighting import Exit, Sighting, keep
from rltui.storage.guard import Guard
from rltui.storage.store import LocalStore
from rltui.userdata.records import RecordReader
from tests.alerts.test_dispatch import START, training


def calls_for_one_new_row(folder, count):
    """Each run has a note, and a process that wrote to a console and has exited."""
    runs = [training(20, seed=n, name=f"{count}-{n}") for n in range(count)]
    for pid, run in enumerate(runs, 1):
        console = folder / f"{run.name}.out"
        console.write_text("hello\n")
        userdata.remember(run, note="mine")
        seen = Sighting("elsewhere", pid, START, ["python", "train.py"], console=str(console), errors=str(console))
        keep(run, seen, Exit(pid, START, START + 30, code=0))
    records, calls = RecordReader(), []
    with closing(Guard(lambda: None, print)) as guard:
        observer = Observer(lambda run: (), LocalStore(), guard, Probe(lambda: None, print), slurm=True)

        def shown():
            annotated = records.apply(runs)
            observer.look(annotated, START + 60, first=False, patient=False)
            return observer.apply(annotated)

        before = shown()
        runs[0] = replace(runs[0], metrics=training(21).metrics)
        sys.setprofile(lambda frame, event, _: event == "call" and calls.append(frame.f_code.co_name))
        try:
            after = shown()
        finally:
            sys.setprofile(None)
    assert after[1:] == before[1:] and len(after[0].metrics["reward"]) == 21
    assert all((run.note, run.writer.exit_code, run.log) == ("mine", 0, ("hello",)) for run in after)
    return len(calls)


def test_a_new_row_makes_no_call_for_the_other_runs(tmp_path):
    assert calls_for_one_new_row(tmp_path, 30) <= calls_for_one_new_row(tmp_path, 3) + 10
