"""From a recording to a cleaner recording."""
