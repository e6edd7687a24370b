"""Idempotency keys, and the answers that are kept for them."""
