"""Data sets and the published protocols."""
