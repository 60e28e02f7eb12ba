"""No event is lost, and no thread ends, without a word."""

import threading

import pytest

from rltui import threads
from rltui.alerts import background, delivery
from rltui.alerts.dispatch import Dispatcher
from rltui.alerts.options import Alerts
from rltui.runs.snapshot import Snapshot
from rltui.userdata.records import RecordReader
from tests.alerts.test_dispatch import CRASH, START, Watcher, training
from tests.helpers import until


def sent_through(monkeypatch, send, seconds):
    """Start a watch that sends to an address, let it see a run crash, and close it. Returns its complaints."""
    monkeypatch.setattr(delivery, "notifier", lambda url: send)
    monkeypatch.setattr(delivery, "PAUSES", ())
    watcher = Watcher(training(50))
    post = delivery.Post(Alerts(notify=("json://somewhere",)), ["/runs"], watcher.complaints.append)
    watcher.dispatcher = Dispatcher(post.audiences)
    post.take_abandoned()
    watcher.sees(training(50))
    watcher.sees(training(60, end=CRASH))
    post.close(last_seconds=seconds)
    return watcher.complaints


@pytest.mark.parametrize("fault", ["hangs", "raises"])
def test_what_an_address_did_not_take_is_sent_at_the_next_start(monkeypatch, fault):
    over, sent = threading.Event(), []
    send = (lambda notice: over.wait() and {}["gone"]) if fault == "hangs" else (lambda notice: {}["s3cret"])
    (complaint,) = sent_through(monkeypatch, send, seconds=0 if fault == "hangs" else 60)
    over.set()
    until(lambda: not any("alert" in thread.name for thread in threading.enumerate()))
    assert "left for the next start" in complaint and "s3cret" not in complaint
    assert sent_through(monkeypatch, sent.append, seconds=60) == []
    assert [line["event"] for letter in sent for line in letter.lines] == ["crashed"]


def test_an_alert_is_sent_only_once_the_ledger_has_it(monkeypatch):
    """What is stored when sending begins is what the next rltui finds after a kill at that moment."""
    stored = []

    def spawn(*args, **options):
        (run,) = RecordReader().apply([training(60, end=CRASH)])
        stored.append([event["event"] for event in run.record.events])
        return threads.spawn(*args, **options)

    monkeypatch.setattr(delivery, "spawn", spawn)
    sent = []
    assert sent_through(monkeypatch, sent.append, seconds=60) == []
    assert (stored, len(sent)) == ([["crashed"]], 1)


def test_the_interfaces_watch_shows_a_fault_and_goes_on():
    snapshots = [Snapshot((training(50),)), None]
    watch = background.Watch(["/runs"], Alerts(), lambda: snapshots[-1], lambda: START + 50)
    watch.step()
    snapshots.pop()
    watch.step()
    assert watch.news.ledger.began
    watch.stop()
    (complaint,) = watch.complaints
    assert complaint.startswith("rltui failed to keep watch")
