"""Supervised training of a network under a linear layer, for fine-tuning and for the neural baselines."""
