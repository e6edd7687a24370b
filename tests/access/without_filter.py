"""`thoughtline`, with one check of who may see what taken out: `python without_filter.py FILTER ARGUMENT...`."""

import sys
from unittest.mock import patch

from thoughtline.cli import main

REPLACEMENTS = {
    "session": ("thoughtline.thinking.head.Filing.is_visible_to", lambda filing, identity: True),
    "count": ("thoughtline.store.sessions.lists.audiences", lambda store, identity: ["all"]),
    "memory": (
        "thoughtline.store.memories.shelves.Shelves.holders",
        lambda shelves, identity: shelves.all_holders(identity.tenant),
    ),
    "feed": ("thoughtline.store.feed.delivery.is_seen_by", lambda viewer, audience: True),
}

with patch(*REPLACEMENTS[sys.argv.pop(1)]):
    main()
