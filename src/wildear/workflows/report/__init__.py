"""One self-contained page that shows what a denoiser did."""
