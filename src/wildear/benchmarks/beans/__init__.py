"""BEANS, the benchmark of animal sounds: its data sets, baselines and scores."""
