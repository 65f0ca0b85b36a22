"""Annotation tables as events."""
