"""`thoughtline`, with one check of who may see what taken out: `python without_filter.py FILTER ARGUMENT...`."""

import sys
from unittest.mock import patch

from thoughtline.cli import main
from thoughtline.store.sessions.scripts import load

REPLACEMENTS = {
    "session": (
        "thoughtline.store.sessions.scripts.load",
        lambda redis, **arguments: load(redis, **arguments | {"viewer": "all"}),
    ),
    "count": ("thoughtline.store.sessions.lists.audiences", lambda store, identity: ["all"]),
    "memory": (
        "thoughtline.store.memories.shelves.Shelves.holders",
        lambda shelves, identity: shelves.all_holders(identity.tenant),
    ),
    "feed": ("thoughtline.store.feed.delivery.is_seen_by", lambda viewer, audience: True),
}

with patch(*REPLACEMENTS[sys.argv.pop(1)]):
    main()
