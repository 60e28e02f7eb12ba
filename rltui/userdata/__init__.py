"""Each run's record: annotations, a typed total, what was seen of its process, and the history of events.

Write with the functions here. Read from the run: a `RecordReader` puts each record on its run.
"""

from rltui.userdata.changes import add_event, remember, retag
from rltui.userdata.record_store import RecordError
from rltui.userdata.records import RecordReader

__all__ = ["RecordError", "RecordReader", "add_event", "remember", "retag"]
