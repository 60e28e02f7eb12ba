"""Commands and their output."""

import gc
import os

# numpy's BLAS starts a thread for each core as it loads. rltui needs none, and shares its machine with a training.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Neither modules nor runs hold many cycles, so the collector only slows their loading. It waits for this many objects.
gc.set_threshold(1_000_000)
