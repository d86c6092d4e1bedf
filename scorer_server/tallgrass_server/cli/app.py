"""The server's commands, gathered for the entry point `tallgrass.commands`."""

import typer

from tallgrass.cli.flags import with_groups
from tallgrass_server.cli.distil import distil, train
from tallgrass_server.cli.keys import keys
from tallgrass_server.cli.models import compile_request, pull
from tallgrass_server.cli.serve import serve

app = typer.Typer()
app.command()(with_groups(serve))
app.command()(pull)
app.command("compile")(compile_request)
app.command()(with_groups(distil))
app.command()(with_groups(train))
app.add_typer(keys, name="keys")
