"""Sessions and their thoughts: writing, reading, listing and searching them."""
