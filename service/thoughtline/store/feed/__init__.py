"""Each tenant's feed of events, and its fan-out to subscribers."""
