"""Scores recall and the reasoning checks on labelled data."""
