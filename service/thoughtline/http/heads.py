"""The rules of RFC 9112 for a request's head that the parser leaves to the server."""

import re

from thoughtline.errors import Code, Failure
from thoughtline.http.reply import Headers, Reply, refusal

MAX_HEAD_BYTES = 64 * 2**10

_HOST = re.compile(rb"(?:\[[\w:.%~-]+\]|[\w.%~!$&'()*+,;=-]*)(?::[0-9]*)?")
_CODES = {408: Code.TIMEOUT, 431: Code.TOO_LARGE}


class Malformed(Exception):
    """A request that never reaches the application, and ends its connection."""

    def __init__(self, status: int, message: str) -> None:
        self._status = status
        self._message = message

    def reply(self) -> Reply:
        reply = refusal(Failure(_CODES.get(self._status, Code.INVALID_INPUT), self._message))
        reply.status = self._status
        return reply


def check(target: bytes, version: str, headers: Headers) -> None:
    if len(target) + sum(len(name) + len(value) + 4 for name, value in headers) > MAX_HEAD_BYTES:
        raise too_large()
    hosts = [value for name, value in headers if name == b"host"]
    if len(hosts) > 1 or not all(map(_HOST.fullmatch, hosts)) or (version == "1.1" and not hosts):
        raise Malformed(400, "A request must have one Host header, with a host and perhaps a port.")
    codings = [value.lower() for name, value in headers if name == b"transfer-encoding"]
    if codings and version != "1.1":
        raise Malformed(400, "Transfer-Encoding needs HTTP/1.1. Send a Content-Length.")
    if codings not in ([], [b"chunked"]):
        status = 501 if re.fullmatch(rb"(?:[a-z-]+, *)+chunked", b",".join(codings)) else 400
        raise Malformed(status, "The only Transfer-Encoding here is chunked. Send the body uncompressed.")


def too_large() -> Malformed:
    return Malformed(431, f"The request's headers are over {MAX_HEAD_BYTES} bytes.")
