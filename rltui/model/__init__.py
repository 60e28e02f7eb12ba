"""What a run is made of. This layer imports no other."""

from rltui.model.choice import Choice, Overrides
from rltui.model.code import Code, CodeFile
from rltui.model.config import Config, Value
from rltui.model.media import Histogram, MediaError, MediaItem, MediaStream, MediaTable, Picture
from rltui.model.process import Gpu, Job, Launch, Usage, Writer
from rltui.model.record import Evidence, Origin, Record
from rltui.model.recording import Recording, Schema
from rltui.model.run import (
    Budget,
    BudgetRank,
    Checkpoint,
    End,
    Interpretation,
    Outcome,
    Phase,
    Run,
    RunPiece,
    Track,
    Turn,
)
from rltui.model.series import DATED, Column, Floats, Series
from rltui.model.sweep import Membership
from rltui.model.text import LineShape, printable
from rltui.model.trial import Trial

__all__ = [
    "DATED",
    "Budget",
    "BudgetRank",
    "Checkpoint",
    "Choice",
    "Code",
    "CodeFile",
    "Column",
    "Config",
    "End",
    "Evidence",
    "Floats",
    "Gpu",
    "Histogram",
    "Interpretation",
    "Job",
    "Launch",
    "LineShape",
    "MediaError",
    "MediaItem",
    "MediaStream",
    "MediaTable",
    "Membership",
    "Origin",
    "Outcome",
    "Overrides",
    "Phase",
    "Picture",
    "Record",
    "Recording",
    "Run",
    "RunPiece",
    "Schema",
    "Series",
    "Track",
    "Trial",
    "Turn",
    "Usage",
    "Value",
    "Writer",
    "printable",
]
