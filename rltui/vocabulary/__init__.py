"""What kind of thing a metric's name says it is, and which way is better. It knows no framework and no file."""

from rltui.vocabulary.kinds import NAMES_CACHED, STATISTICS, Kind, is_held_out, kind_of, tells_of_learning, words
from rltui.vocabulary.merit import best_by_name, is_cost, is_training_result, varies

__all__ = [
    "NAMES_CACHED",
    "STATISTICS",
    "Kind",
    "best_by_name",
    "is_cost",
    "is_held_out",
    "is_training_result",
    "kind_of",
    "tells_of_learning",
    "varies",
    "words",
]
