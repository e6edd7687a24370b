"""Every HTTP route. Paths with parameters are tried in order, so the busiest come first."""

from thoughtline import dashboard
from thoughtline.mcp import http
from thoughtline.rest import about, account, admin, brief, exports, scopes, sessions, status, streams

_SERVED = (
    *http.ROUTES,
    *sessions.ROUTES,
    *streams.ROUTES,
    *exports.ROUTES,
    *scopes.ROUTES,
    *brief.ROUTES,
    *account.ROUTES,
    *admin.ROUTES,
    *status.ROUTES,
)

ROUTES = (*_SERVED, *about.routes(_SERVED, dashboard.page), dashboard.FILES)
