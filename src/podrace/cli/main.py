"""Where the command line starts. It imports nothing until Ctrl-C is taken care of."""

_SIGNALLED, _SIGINT = 128, 2


def main(arguments: list[str] | None = None) -> None:
    stops: list[int] = []
    try:
        from podrace.support.signals import raising_stops

        with raising_stops() as stops:
            from podrace.cli.commands import run

            run(arguments)
    except BaseException as error:
        # An interrupted import or compilation can end in any exception.
        if not stops and not isinstance(error, KeyboardInterrupt):
            raise
        raise SystemExit(_SIGNALLED + (stops[0] if stops else _SIGINT)) from None
