-- Removes a shelf with all its memories.
erase(shelf)
