"""The `thoughtline` command."""

import importlib
from typing import Any

import click

from thoughtline import __version__
from thoughtline.errors import Failure

# Each command, and its module. Only the one that runs is imported, so that each starts quickly.
MODULES = {
    "serve": "serve",
    "stdio": "stdio",
    "brief": "brief",
    "sessions": "sessions",
    "show": "sessions",
    "tail": "sessions",
    "keys": "keys",
    "tenants": "tenants",
    "people": "people",
    "audit": "audit",
    "export": "archive",
    "import": "archive",
    "prune": "tenants",
    "reencrypt": "reencrypt",
    "doctor": "doctor",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in MODULES:
            return None
        module = importlib.import_module(f"{__name__}.{MODULES[cmd_name]}")
        return next(each for each in vars(module).values() if isinstance(each, click.Command) and each.name == cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except Failure as failure:
            raise click.ClickException(failure.message) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(__version__, prog_name="thoughtline")
def main() -> None:
    """A thinking service for AI agents. Settings are environment variables, such as THOUGHTLINE_REDIS_URL."""
