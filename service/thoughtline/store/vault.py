"""Seals the values, and digests the names, that hold users' text. Signs tokens with the same secret.

A sealed value starts with a byte that says what follows: 0 for the plain bytes, or 1 for a 4-byte key id, a 12-byte
nonce and AES-256-GCM ciphertext. A value is bound to the Redis key that holds it, and so to its tenant and session.
"""

import base64
import hashlib
import hmac
import os
from collections.abc import Callable, Sequence
from typing import TypeVar

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from thoughtline.settings import misconfigured
from thoughtline.store.damage import damaged

T = TypeVar("T")

_PLAIN, _ENCRYPTED = b"\0", b"\1"
_LABEL_END, _NONCE_END = 5, 17


class Vault:
    def __init__(self, encryption_keys: Sequence[str]) -> None:
        self._ciphers = dict(map(_cipher, encryption_keys))
        self._label = next(iter(self._ciphers), _PLAIN)
        self.encrypts = bool(self._ciphers)

    def use_secret(self, secret: bytes) -> None:
        """The secret is the store's own, so turning encryption on or changing its key changes no digest."""
        self._mac = hashlib.blake2b(key=secret, digest_size=16)

    def digest(self, purpose: str, text: str | bytes) -> str:
        mac = self._mac.copy()
        mac.update(b"%b\0%b" % (purpose.encode(), text.encode() if isinstance(text, str) else text))
        return mac.hexdigest()

    def person(self, tenant: str, person: str | None) -> str:
        """What stands for a person in Redis; "" for none."""
        return self.digest("person", f"{tenant}\0{person}") if person else ""

    def sign(self, purpose: str, payload: bytes, context: bytes = b"") -> bytes:
        """A token that is safe in a URL. Anyone can read `payload` in it, and it is good only in the same `context`."""
        encoded = base64.urlsafe_b64encode(payload).rstrip(b"=")
        return b"%b.%b" % (encoded, self.digest(purpose, context + encoded).encode())

    def verify(self, purpose: str, token: bytes, context: bytes = b"") -> bytes | None:
        """The payload of a token that `sign` made, or `None` for any other."""
        encoded, _, signature = token.partition(b".")
        if not hmac.compare_digest(signature, self.digest(purpose, context + encoded).encode()):
            return None
        return base64.urlsafe_b64decode(encoded + b"==")

    def seal(self, value: bytes, key: str) -> bytes:
        if not self.encrypts:
            return _PLAIN + value
        nonce = os.urandom(_NONCE_END - _LABEL_END)
        return self._label + nonce + self._ciphers[self._label].encrypt(nonce, value, key.encode())

    def open(self, sealed: bytes, key: str) -> bytes:
        if sealed.startswith(_PLAIN):
            return sealed[1:]
        if not sealed.startswith(_ENCRYPTED) or len(sealed) < _NONCE_END:
            raise damaged(key)
        cipher = self._ciphers.get(sealed[:_LABEL_END])
        if cipher is None:
            raise misconfigured("This data is encrypted with a key that is not in THOUGHTLINE_ENCRYPTION_KEYS. Add it.")
        try:
            return cipher.decrypt(sealed[_LABEL_END:_NONCE_END], sealed[_NONCE_END:], key.encode())
        except InvalidTag:
            raise damaged(key) from None

    def decode(self, decoder: Callable[[bytes], T], sealed: bytes, key: str) -> T:
        """Opens a value and decodes it. One that does not decode is damaged too."""
        try:
            return decoder(self.open(sealed, key))
        except ValueError:
            raise damaged(key) from None

    def is_current(self, sealed: bytes) -> bool:
        """Whether `sealed` is as `seal` would write it now."""
        return sealed.startswith(self._label)


def is_encrypted(sealed: bytes) -> bool:
    return sealed.startswith(_ENCRYPTED)


def _cipher(text: str) -> tuple[bytes, AESGCM]:
    try:
        key = base64.b64decode(text, altchars=b"-_", validate=True)
    except ValueError:
        key = b""
    if len(key) != 32:
        raise misconfigured(
            "Each of THOUGHTLINE_ENCRYPTION_KEYS must be 32 bytes in base64: `openssl rand -base64 32`."
        )
    return _ENCRYPTED + hashlib.sha256(key).digest()[: _LABEL_END - 1], AESGCM(key)
