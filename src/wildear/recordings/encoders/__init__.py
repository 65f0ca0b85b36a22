"""One module a container that wildear writes. `writer` chooses among them."""
