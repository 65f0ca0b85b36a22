"""The Biodenoising objective: pseudo-clean targets, remixed with noise."""
