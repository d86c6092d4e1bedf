"""The harness's commands. Each imports its game only once its extra is known to be there."""

import typer

from tallgrass_harness.commands.experiment import experiment
from tallgrass_harness.commands.gold import gold
from tallgrass_harness.commands.report import report
from tallgrass_harness.commands.resume import resume
from tallgrass_harness.commands.showdown import ablate, showdown
from tallgrass_harness.commands.video import video
from tallgrass_harness.commands.walkthrough import walkthrough
from tallgrass_harness.commands.watch import replay, watch

play = typer.Typer(no_args_is_help=True, help="Play a game through a scorer.")
play.command()(gold)
play.command()(showdown)

app = typer.Typer()
app.add_typer(play, name="play")
app.add_typer(walkthrough, name="walkthrough")
app.command()(resume)
app.command()(watch)
app.command()(replay)
app.command()(video)
app.command()(report)
app.command()(experiment)
app.command()(ablate)
