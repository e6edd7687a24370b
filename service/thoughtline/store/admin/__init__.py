"""What an operator does to a whole tenant or store: export, import, erase, re-encrypt and examine."""
