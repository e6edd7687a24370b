"""The stored memories of each scope."""
