"""Where messages go while a run, or a callback, is at work."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

ROOT = ""  # the root logger's name


@contextmanager
def run_log(file: Path, levels: Mapping[str, int]) -> Iterator[None]:
    """Our messages, the libraries' warnings and these loggers go there, and not to the terminal."""
    handler = logging.FileHandler(file, encoding="utf-8")
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    ours = dict.fromkeys(("alsweep", "py.warnings"), levels.get(ROOT, logging.INFO))
    with logging_to(handler, {**ours, **levels}):
        yield


@contextmanager
def logging_to(handler: logging.Handler, levels: Mapping[str, int]) -> Iterator[None]:
    """`levels` names the loggers."""
    loggers = {logging.getLogger(name): level for name, level in levels.items()}
    before = [(logger.handlers, logger.level, logger.propagate) for logger in loggers]
    for logger, level in loggers.items():
        logger.handlers, logger.propagate = [handler], False
        logger.setLevel(level)
    logging.captureWarnings(True)
    raising, logging.raiseExceptions = logging.raiseExceptions, False  # a full disk prints no trace
    try:
        yield
    finally:
        logging.raiseExceptions = raising
        logging.captureWarnings(False)
        for logger, (handlers, level, propagate) in zip(loggers, before, strict=True):
            logger.handlers, logger.propagate = handlers, propagate
            logger.setLevel(level)
        with suppress(OSError):
            handler.close()
