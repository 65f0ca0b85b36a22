"""From vectors to labels: labelled examples, probes, events and metrics."""
