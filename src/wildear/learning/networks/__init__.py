"""Each network, defined once."""
