"""Makes it an error to give a flag twice, unless it takes a list."""

from collections import Counter
from typing import Any


def refuse_repeats(command: Any) -> None:
    """Change a command and all below it, in which the last value would win in silence."""
    parse = command.parse_args

    def parse_args(ctx: Any, args: list[str]) -> Any:
        # The parser knows a flag from a value that looks like one, and each way to write it.
        *_, given = command.make_parser(ctx).parse_args(list(args))
        for flag, times in Counter(given).items():
            if times > 1 and not (flag.multiple or flag.count):
                names = " or ".join([*flag.opts, *flag.secondary_opts])
                ctx.fail(f"{names} is given {times} times; give it once")
        return parse(ctx, args)

    command.parse_args = parse_args
    for below in getattr(command, "commands", {}).values():
        refuse_repeats(below)
