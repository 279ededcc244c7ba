"""Run with release 1 on the path: leaves finished, interrupted and waiting runs in this folder.

`stored/` gets those, and `unbroken/` what each of them gives when nothing interrupts it.
"""

import csv
import json
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import alsweep
from alsweep.cli.main import main
from alsweep.storage.run_folder import RunFolder

append = RunFolder.append


def append_and_stop_after_two(run, episode):
    append(run, episode)
    if episode["episode"] == 1:
        raise KeyboardInterrupt


def run(settings, name, output_dir):
    alsweep.run(settings | {"tracking.enabled": False}, name=name, output_dir=output_dir)


def answer_batches(sweep):
    """Scripted answers, which follow from the text alone."""
    for file in Path(sweep).glob("labels/*.csv"):
        header, *rows = csv.reader(file.read_text("utf-8-sig").splitlines())
        with file.open("w", newline="") as answered:
            labelled = ([key, text, "good" if "fine" in text else "bad"] for key, text, _ in rows)
            csv.writer(answered).writerows([header, *labelled])
    for file in Path(sweep).glob("labels/*.jsonl"):
        lines = map(json.loads, file.read_text().splitlines())
        marked = (line | {"label": [[0, line["text"].index(" "), "THING"]]} for line in lines)
        file.write_text("".join(json.dumps(line) + "\n" for line in marked))


def make(name, settings):
    if settings.get("oracle") == "human":
        for output_dir, batches in (("stored", 1), ("unbroken", settings["budget.episodes"])):
            for _ in range(batches + 1):
                answer_batches(f"{output_dir}/{name}")
                run(settings, name, output_dir)
        return
    for seed in (0, 1):
        run(settings | {"seed": seed}, name, "unbroken")
    for finished in Path("unbroken", name).glob("*-s0-*"):
        shutil.copytree(finished, Path("stored", name, finished.name))
    with patch.object(RunFolder, "append", append_and_stop_after_two), suppress(KeyboardInterrupt):
        run(settings | {"seed": 1}, name, "stored")


if __name__ == "__main__":
    assert Path(alsweep.__file__).is_relative_to(sys.argv[1]), alsweep.__file__
    for case in json.loads(sys.argv[2]).items():
        make(*case)
    assert main(["sync", "stored"]) == 0
    for sweep in Path("stored").glob("*/"):
        first = min(sweep.glob("*/config.yaml"), default=None)
        if first:
            assert main(["export", str(first.parent), "-o", f"exports/{sweep.name}.jsonl"]) == 0
