"""Training, and all that imports PyTorch."""
