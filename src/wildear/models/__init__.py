"""From a model's name or path to its files."""
