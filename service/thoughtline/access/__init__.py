"""Who may come in, how much they may do, and the record of what they did."""
