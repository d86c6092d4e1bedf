"""The layout of `tallgrass --help`: commands in panels, in the order that a newcomer needs them."""

import re
from typing import Any

from typer.core import TyperGroup

from tallgrass.cli.repeats import refuse_repeats

_PANELS = {
    "Start here": ("play", "watch", "report", "doctor"),
    "Work with runs, the folders that games leave": ("resume", "replay", "video", "experiment"),
    "Host a model": ("serve", "pull", "keys", "dashboard", "cost", "monitoring", "loadtest"),
    "Try and train models": ("score", "eval", "compile", "train", "distil"),
}
_OTHERS = "Commands of the installed games"


class RootGroup(TyperGroup):
    """The `tallgrass` command, which gives all the commands below it the same help and rules."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        refuse_repeats(self)

    def list_commands(self, ctx: Any) -> list[str]:
        known = [name for names in _PANELS.values() for name in names if name in self.commands]
        return [*known, *sorted(self.commands.keys() - known)]

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        panels = {name: title for title, names in _PANELS.items() for name in names}
        for name, command in self.commands.items():
            vars(command)["rich_help_panel"] = panels.get(name, _OTHERS)
        _tidy(self, ctx)
        return super().parse_args(ctx, args)


def _tidy(command: Any, ctx: Any) -> None:
    """Rewrap a command's help, and hide the `<bool>` and `[0<=x<=65535]` beside its flags."""
    # typer would keep a docstring's line breaks, whatever the terminal's width.
    command.help = command.help and re.sub(r"(?<!\n)\n(?!\n|Example|\s)", " ", command.help)
    for parameter in command.get_params(ctx):
        parameter._get_number_range_help_str = lambda: None
        if parameter.param_type_name == "argument":
            parameter.display_type_rich = lambda ctx: None
            # The usage line adds its own dots.
            parameter.metavar = parameter.metavar and parameter.metavar.removesuffix("...")
        elif parameter.is_flag:
            parameter.metavar = ""
    for below in getattr(command, "commands", {}).values():
        _tidy(below, ctx)
