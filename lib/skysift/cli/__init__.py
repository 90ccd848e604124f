"""The ``skysift`` command: options in, one library call, errors out.

Each command imports its work only when it runs, so that ``--help`` is quick.
"""

from typing import Any

import click

from skysift.cli.book import book, refresh, run
from skysift.cli.global21 import extract, foregrounds
from skysift.cli.noise import fetch, noise

BAD_INPUT, FAILED = 2, 1


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.exceptions.Exit, click.Abort:
            raise
        except (ValueError, RuntimeError, OSError, MemoryError) as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(BAD_INPUT if isinstance(error, ValueError) else FAILED)


@click.group(cls=_Commands, commands=[book, run, refresh, foregrounds, extract, noise, fetch])
@click.version_option(package_name="skysift")
def main() -> None:
    """Test whether a model of a faint sky signal can be trusted.

    Exit status: 0 for a finished run, whatever its verdict; 2 for bad input; 1 for a failure.
    """
