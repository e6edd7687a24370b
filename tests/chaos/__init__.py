"""Writes and subscribes through haproxy while things break, then compares what was answered, stored and delivered."""
