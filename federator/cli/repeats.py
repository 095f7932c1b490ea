"""Refuse an option that is given twice. Left to itself, click keeps the last value and drops the others."""

import click


class StrictGroup(click.Group):
    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if command:
            _refuse_repeats(command.context_class(command, ctx, name, **command.context_settings), rest)
        return name, command, rest


def _refuse_repeats(ctx: click.Context, arguments: list[str]) -> None:
    try:
        _, _, given = ctx.command.make_parser(ctx).parse_args(list(arguments))
    except click.UsageError:  # the command's own parsing reports it
        return
    for option in ctx.command.params:
        takes_one = isinstance(option, click.Option) and not (option.multiple or option.is_flag)
        if takes_one and given.count(option) > 1 and not ctx.resilient_parsing:
            raise click.UsageError(f"{option.opts[0]} is given {given.count(option)} times; it takes one value", ctx)
