"""Options that several commands share, and the question that an erasing command asks first."""

import sys
from collections.abc import Callable
from functools import wraps
from typing import TypeVar

import click
from click.core import ParameterSource

from thoughtline.caller import DEFAULT_TENANT
from thoughtline.decoding import BadValue

T = TypeVar("T")

tenant_option = click.option("--tenant", default=DEFAULT_TENANT, show_default=True, help="The tenant to act as.")
yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask first. Needed where there is no terminal.")


def option_type(read: Callable[[str], T]) -> Callable[[str], T]:
    """Turns a function that raises `BadValue` into the `type` of an option."""

    @wraps(read)
    def convert(text: str) -> T:
        try:
            return read(text)
        except BadValue as bad:
            raise click.BadParameter(f"It {bad.text}.") from None

    return convert


def is_tenant_named() -> bool:
    return click.get_current_context().get_parameter_source("tenant") is not ParameterSource.DEFAULT


def check_one_choice(all_tenants: bool) -> None:
    if all_tenants and is_tenant_named():
        raise click.UsageError("Give --tenant or --all-tenants, and not both.")


def confirm(question: str, yes: bool) -> None:
    """Returns only if the operator has agreed, by `--yes` or at the terminal."""
    if yes:
        return
    if not (sys.stdin and sys.stdin.isatty()):
        raise click.ClickException(f"{question} There is no terminal to ask on, so nothing was erased. Add --yes.")
    click.confirm(question, abort=True, err=True)
