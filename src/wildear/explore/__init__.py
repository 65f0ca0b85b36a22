"""The web page of `wildear explore`, and its server."""
