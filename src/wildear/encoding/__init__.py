"""From recordings to vectors: encoders, views, pooling, the store and search."""
