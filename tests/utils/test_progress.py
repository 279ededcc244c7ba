import io
import logging
import sys
import time

from alsweep.utils import progress_bar as module
from alsweep.utils.progress_bar import progress


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_a_log_gets_plain_lines_and_only_for_slow_work(caplog, capsys, monkeypatch):
    caplog.set_level(logging.INFO)
    assert list(progress("Quick", range(3))) == [0, 1, 2] and not caplog.messages
    monkeypatch.setattr(module, "SECONDS_BETWEEN_LINES", 0.01)
    for _ in progress("Slow", range(2)):
        time.sleep(0.02)
    assert [line.partition(",")[0] for line in caplog.messages] == ["Slow: 50%", "Slow: 100%"]
    assert all(map(str.isprintable, caplog.messages)) and not capsys.readouterr().err


def test_a_terminal_gets_a_bar(caplog, monkeypatch):
    caplog.set_level(logging.INFO)
    monkeypatch.setattr(sys, "stderr", Terminal())
    monkeypatch.setattr(module.multiprocessing, "parent_process", lambda: None)
    with progress("Work", total=2, delay=0, mininterval=0) as bar:
        bar.update()
    assert "\rWork:  50%|" in sys.stderr.getvalue() and not caplog.messages
