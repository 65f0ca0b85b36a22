"""Training, and all that imports PyTorch."""

import os

# Batches come in many shapes. With the default of 1,024, oneDNN would keep compiling its kernels again.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "8192")
os.environ.setdefault("LRU_CACHE_CAPACITY", "8192")
