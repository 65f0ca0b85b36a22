"""From a run of `detect` and a user's verdicts to a table of presence and effort."""
