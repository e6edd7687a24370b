"""An issuer that is only a folder of two documents, and whose tokens a test signs itself, in any shape."""

import json
import sys
import time

import jwt
from cryptography.hazmat.primitives.asymmetric import ec, rsa

from tests.harness.servers import Node, Server, free_port

AUDIENCE = "https://think.example.com/mcp"
RSA_KEY, EC_KEY = rsa.generate_private_key(65537, 2048), ec.generate_private_key(ec.SECP256R1())


class Issuer(Server):
    def __init__(self, metadata=".well-known/openid-configuration"):
        port = free_port()
        super().__init__([sys.executable, "-m", "http.server", "--bind", "127.0.0.1", port], port)
        (self.folder / ".well-known").mkdir()
        (self.folder / metadata).write_text(json.dumps({"issuer": self.url, "jwks_uri": f"{self.url}/keys"}))
        self.publish(one=RSA_KEY)

    def publish(self, **keys):
        listed = [
            jwt.get_algorithm_by_name("RS256" if key is RSA_KEY else "ES256").to_jwk(key.public_key(), True)
            | {"kid": id}
            for id, key in keys.items()
        ]
        (self.folder / "keys").write_text(json.dumps({"keys": [{"kty": "unknown"}, *listed]}))

    def token(self, key=RSA_KEY, algorithm="RS256", kid="one", **claims):
        claims = {"iss": self.url, "aud": AUDIENCE, "sub": "ada", "exp": int(time.time()) + 3600} | claims
        given = {name: value for name, value in claims.items() if value is not None}
        signer = key and jwt.Key.load(key, algorithm)
        return jwt.api_jws.encode(json.dumps(given).encode(), signer, algorithm, {"kid": kid} if kid else None)


def node_for(issuer, redis, **settings):
    return Node(redis.url, THOUGHTLINE_OIDC_ISSUER=issuer.url, THOUGHTLINE_OIDC_AUDIENCE=AUDIENCE, **settings)
