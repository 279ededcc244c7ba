"""The memory that `alsweep predict` takes for a long file."""

import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

from alsweep.data.demo import DemoDocuments
from benchmarks.measuring import Row, python

FEW, MANY = 10_000, 1_000_000
# Not getrusage, whose peak starts at that of the parent process.
_WITH_PEAK = """
import re, sys, time
from alsweep.cli.main import main

assert main(sys.argv[1:]) == 0
peak = re.search("VmHWM:(.*)kB", open("/proc/self/status").read())[1]
print(int(peak) / 1024, time.process_time())
"""


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        run = ["data=demo_documents", "tracking.enabled=false", f"output_dir={folder}"]
        python("-m", "alsweep", *run)
        python("-m", "alsweep", "save", f"{folder}/default", "-o", f"{folder}/model")
        (few, _), (many, seconds) = (cost(Path(folder, "model"), n) for n in (FEW, MANY))
    work = f"`predict` on {MANY:,} lines, in {seconds:.0f} CPU seconds"
    yield Row(work, f"{many:.0f} MiB", f"{FEW:,} lines {few:.0f} MiB", f"{many / few:.2f}")


def cost(model: Path, lines: int) -> list[float]:
    """The peak memory in MiB and the CPU seconds, for texts that all differ."""
    texts, rng = DemoDocuments().load().texts.strings, random.Random(0)
    with (file := model.with_name("texts.txt")).open("w", encoding="utf-8") as opened:
        opened.writelines(f"{rng.choice(texts)} {number}\n" for number in range(lines))
    output = model.with_name("predicted.csv")
    printed = python("-c", _WITH_PEAK, "predict", model, file, "-o", output)
    return list(map(float, printed.split()[-2:]))
