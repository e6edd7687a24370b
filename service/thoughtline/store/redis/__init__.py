"""The Redis client: finds the servers, sends commands and scripts, and listens to pub/sub."""
