"""Denoise recordings of animals, and train denoisers without clean recordings."""
