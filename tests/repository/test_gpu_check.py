"""The check for a GPU, run small on the CPU so that it cannot rot."""

import subprocess
import sys

import numpy as np
import pytest

from alsweep.utils.hardware import Hardware
from benchmarks.gpu_check import agreement
from benchmarks.gpu_check.parts import OPTIONS
from tests.helpers import ROOT

ABSENT = ["hydra", "omegaconf", "mlflow", "pydantic", "submitit", "umap", "gensim", "pooch"]
ABSENT += ["wcwidth"]


@pytest.mark.models
def test_it_checks_every_learner_without_the_packages_that_an_image_lacks():
    code = f"import sys, runpy; sys.modules.update(dict.fromkeys({ABSENT}))\n"
    code += "runpy.run_module('benchmarks.gpu_check', run_name='__main__')"
    command = [sys.executable, "-c", code, "--device=cpu", "--small", "--runs=2"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    for name in ("encoder", *OPTIONS):
        assert f"ok     {name}," in done.stdout
    assert done.stdout.count("runs an hour") == 9


@pytest.mark.parametrize("check", [agreement._like_cpu, agreement._repeats])
@pytest.mark.parametrize("fault", [0.01, np.nan])
def test_a_card_that_miscalculates_fails(check, fault):
    rng, right = np.random.default_rng(0), np.eye(5)

    def result(hardware):
        return right if hardware.device == "cpu" else right + fault * rng.normal(size=(5, 5))

    assert agreement._checked("", check, result, Hardware("cpu")).passed
    assert not agreement._checked("", check, result, Hardware("cuda")).passed
