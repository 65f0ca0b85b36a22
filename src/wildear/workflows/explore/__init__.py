"""All that the page of `wildear explore` does, apart from HTTP."""
