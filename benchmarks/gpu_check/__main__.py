import argparse
import multiprocessing
import os
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path

import torch

from alsweep.utils.errors import InputError
from alsweep.utils.hardware import chosen_device, limited_threads, usable_cores
from benchmarks.gpu_check import agreement, throughput
from benchmarks.gpu_check.parts import save_random_bert
from benchmarks.measuring import print_table


def main() -> int:
    parser = argparse.ArgumentParser(description="Exits with 1 if a result is wrong.")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--runs", type=int, default=min(4, usable_cores()), help="at a time")
    parser.add_argument("--small", action="store_true", help="only prove that the check runs")
    options = parser.parse_args()
    try:
        device = chosen_device(options.device)
    except InputError as error:
        parser.exit(2, f"Error: {error}\n")
    name = "the CPU" if device == "cpu" else torch.cuda.get_device_name(device)
    print(f"On {name}, with PyTorch {torch.__version__}\n")

    spawn, failed = multiprocessing.get_context("spawn"), 0
    with tempfile.TemporaryDirectory() as folder, limited_threads(1):
        os.environ.update(ALSWEEP_CACHE=folder, HF_HUB_OFFLINE="1")
        model = save_random_bert(Path(folder, "bert"), layers=1 if options.small else 4)
        with ProcessPoolExecutor(options.runs, spawn, chosen_device, [device]) as workers:
            checks = workers.map(partial(agreement.checks, model, device), agreement.SUBJECTS)
            for what, passed, found in chain.from_iterable(checks):
                print(f"{'ok    ' if passed else 'FAILED'} {what}: {found}", flush=True)
                failed += not passed
            print("\nThese runs are too small for their speed to mean anything.\n" * options.small)
            print_table(throughput.rows(workers, device, options.runs, options.small))
    print(f"\n{failed} checks failed." if failed else "\nEvery check passed.")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
