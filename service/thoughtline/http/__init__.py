"""What every HTTP route needs: the protocol, requests, replies, admission and server-sent events."""
