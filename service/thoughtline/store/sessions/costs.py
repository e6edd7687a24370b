"""What the quota charges for a session: roughly what Redis spends on it."""

from thoughtline.thinking.head import Filing

SESSION_BYTES = 5000
ENTRY_BYTES = 100
"""For a thought, beyond its own bytes."""
LIST_BYTES = 300
"""For each further list that a label or a guest puts a session in."""


def of_filing(filing: Filing) -> int:
    texts = (*filing.labels, *filing.labels.values(), *filing.guests)
    return sum(len(text.encode()) for text in texts) + LIST_BYTES * (len(filing.labels) + len(filing.guests))
