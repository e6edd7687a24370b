"""`thoughtline` without its guard against partitions: a write that one replica has confirmed is always answered."""

from thoughtline.cli import main
from thoughtline.store.redis.quorum import Standing

if __name__ == "__main__":
    Standing.covers = lambda *_: True
    main()
