"""`thoughtline`, less a feature that no setting turns off: `python without.py checks|admission ARGUMENT...`."""

import sys
from unittest.mock import patch

from thoughtline import settings
from thoughtline.caller import DEFAULT_TENANT, Identity
from thoughtline.cli import main
from thoughtline.http.request import Request

ANYONE = Identity(DEFAULT_TENANT, settings.load().limits)


def no_findings(text: str, step: int, trail: bytes) -> tuple[list[object], bytes]:
    return [], trail


async def let_in(request: Request, _: object) -> None:
    request.identity = ANYONE


REPLACEMENTS = {
    "checks": ("thoughtline.reasoning.live.check", no_findings),
    "admission": ("thoughtline.http.admission.admit", let_in),
}

with patch(*REPLACEMENTS[sys.argv.pop(1)]):
    main()
