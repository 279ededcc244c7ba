"""The entry point: it turns a command's outcome into an exit status."""

import gc
import io
import logging
import os
import sys
from collections.abc import Sequence
from pkgutil import resolve_name

from alsweep.cli.arguments import parse
from alsweep.utils.errors import InputError, is_out_of_gpu_memory, one_line
from alsweep.utils.progress_bar import TerminalHandler

FAILED, REFUSED, INTERRUPTED = 1, 2, 130

_HANDLERS = {
    "run": "sweep:run",
    "plan": "planning:plan",
    "list": "listing:list_options",
    "status": "results:status",
    "report": "results:report",
    "bundle": "bundles:bundle",
    "repeat": "bundles:repeat",
    "ui": "mlflow:ui",
    "sync": "mlflow:sync",
    "data": "data:data",
    "export": "export:export",
    "predict": "export:predict",
    "save": "export:save",
    "label": "screen:label",
    "project": "project_commands:project",
    "advise": "advise:advise",
}


def main(arguments: Sequence[str] | None = None) -> int:
    gc.set_threshold(50_000)  # by default, a third of a large plan's time goes to collecting
    if isinstance(sys.stdout, io.TextIOWrapper):  # a label may not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    logger = logging.getLogger("alsweep")
    handler = TerminalHandler()
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False
    try:
        command, parsed = parse(sys.argv[1:] if arguments is None else arguments)
        status: int = resolve_name(f"alsweep.cli.{_HANDLERS[command]}")(parsed)
        sys.stdout.flush()
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        return REFUSED
    except KeyboardInterrupt:
        print("\nInterrupted. Repeat the command to go on from here.", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:  # as in `alsweep list | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED
    except RuntimeError as error:
        if not is_out_of_gpu_memory(error):
            raise
        print(f"Error: {one_line(error)}", file=sys.stderr)
        return FAILED
    except OSError as error:
        print(
            f"Error: {error}. Mend that and repeat the command; nothing is lost.", file=sys.stderr
        )
        return FAILED
    else:
        return status
    finally:
        logger.removeHandler(handler)
        logger.propagate = True
