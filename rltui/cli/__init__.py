"""Commands and their output."""

import atexit
import gc
import os

# numpy's BLAS starts a thread for each core as it loads. rltui needs none, and shares its machine with a training.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Neither modules nor runs hold many cycles. Collecting seldom, and not at exit, saves a tenth of a warm `show`.
gc.set_threshold(500_000)
atexit.register(gc.freeze)
