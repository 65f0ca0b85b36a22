"""What recorders write in and beside their files, one module a source. What cannot be parsed counts as absent."""
