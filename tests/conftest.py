import gc
import os

from hypothesis import settings

# Numba's compiler makes millions of objects, and at the default rate Python keeps rescanning them.
gc.set_threshold(200_000, 20, 100)
# No test gains from BLAS threads or from more compilers, which take the core of the other worker.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("NUMBA_NUM_THREADS", "1")

# No deadline: an example may be the one that compiles a kernel.
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
