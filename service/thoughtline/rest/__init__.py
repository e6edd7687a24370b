"""The REST routes, the event streams, and the OpenAPI document that describes them."""
