import os

# Test processes that each spin several threads on the same cores take three times as long.
os.environ.setdefault("OMP_NUM_THREADS", "1")
