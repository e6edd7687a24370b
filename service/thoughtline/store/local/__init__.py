"""The local store: a real Redis that Thoughtline installs, starts and stops by itself."""
