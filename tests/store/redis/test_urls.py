import pytest

from thoughtline.errors import Failure
from thoughtline.store.redis.url import parse


@pytest.mark.parametrize(
    ("text", "seeds", "options"),
    [
        ("redis://cache", [("cache", 6379)], {"password": "from-variable"}),
        ("REDIS://me:a%40b@cache:1/2", [("cache", 1)], {"username": "me", "password": "a@b", "db": 2}),
        ("redis://:a@b,c@cache/", [("cache", 6379)], {"password": "a@b,c"}),
        ("redis+sentinel://me@a, b:2/main/4", [("a", 26379), ("b", 2)], {"username": "me", "db": 4}),
        ("rediss+sentinel://a/main?ssl_ca_certs=/ca.pem", [("a", 26379)], {"ssl_ca_certs": "/ca.pem"}),
        ("redis+cluster://:secret@[::1]:7000,b:7001", [("::1", 7000), ("b", 7001)], {"password": "secret"}),
        ("unix:///run/redis.sock?db=1", [("/run/redis.sock", 0)], {"db": 1}),
    ],
)
def test_a_url_is_read_as_it_is_written(text, seeds, options):
    url = parse(text, "from-variable")
    assert url.seeds == seeds
    assert url.options.items() >= options.items()


@pytest.mark.parametrize(
    "text",
    [
        "secret:6379",
        "http://:secret@cache",
        "redis://:secret@a,b",
        "redis://:secret@cache:port",
        "redis://:secret@cache/name",
        "redis://:secret/more@cache",
        "redis://:secret#more@cache",
        "redis://:secret@cache?colour=red",
        "redis+sentinel://:secret@a,b",
        "redis+cluster://:secret@a/1",
        "redis+ring://:secret@a",
    ],
)
def test_a_bad_url_is_refused_without_being_quoted(text):
    with pytest.raises(Failure, match="THOUGHTLINE_REDIS_URL must look like") as refused:
        parse(text)
    assert "secret" not in refused.value.message
