"""Where the command line starts. It imports next to nothing until Ctrl-C is taken care of."""

import signal
import sys

from podrace.support.signals import raising_stops

_SIGNALLED = 128


def main(arguments: list[str] | None = None) -> None:
    with raising_stops() as stops:
        try:
            from podrace.cli.commands import run

            run(arguments)
        except BaseException as error:
            # An interrupted import or compilation can end in any exception.
            if not stops and not isinstance(error, KeyboardInterrupt):
                raise
            sys.exit(_SIGNALLED + (stops[0] if stops else signal.SIGINT))
