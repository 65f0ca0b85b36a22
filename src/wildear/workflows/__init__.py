"""What each command does, start to finish."""
