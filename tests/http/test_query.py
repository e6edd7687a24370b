"""Queries as people type them."""

import msgspec
import pytest

from thoughtline.errors import Failure
from thoughtline.http import query


class Filters(msgspec.Struct, rename="camel"):
    label: tuple[str, ...] = ()
    has_findings: bool | None = None


def test_a_list_gets_every_value_of_its_parameter_whole():
    found = query.read(Filters, b"label=team:a,b&Label=%5B1%5D&label=&has_findings=no&has_findings=yes", strict=True)
    assert found == Filters(("team:a,b", "[1]"), True)


@pytest.mark.parametrize("sent", [b"tag=nightly", b"tag=", b"tag"])
def test_a_strict_route_names_an_unknown_parameter_and_the_known_ones(sent):
    assert query.read(Filters, sent) == Filters()
    with pytest.raises(Failure, match=r"'tag'\. Choose from: label, hasFindings"):
        query.read(Filters, sent, strict=True)


def test_a_cache_buster_and_what_any_route_takes_are_not_unknown():
    assert query.read(Filters, b"_=1&_label=x&ticket=t&tenant=a&scope=s&session_id=n", strict=True) == Filters()
