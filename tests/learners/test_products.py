"""Our products in bfloat16, against exact ones of values that torch has rounded."""

import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import example, given
from hypothesis import strategies as st

from alsweep.learners import products as module
from alsweep.learners.products import products, times
from tests.helpers import ROOT

SIZES, ORDERS = st.integers(1, 150), st.sampled_from("CF")


def operands(height, depth, width):
    rng = np.random.default_rng(0)
    return (rng.standard_normal(shape, np.float32) for shape in [(height, depth), (depth, width)])


def exact(*matrices):
    return torch.mm(*(torch.tensor(matrix).bfloat16().double() for matrix in matrices)).numpy()


@given(st.integers(0, 150), SIZES, SIZES, ORDERS, ORDERS)
@example(0, 3, 3, "C", "C")
@example(1, 1, 1, "F", "F")
@example(64, 32, 64, "F", "C")
def test_any_shape_in_any_order_of_memory(height, depth, width, left_order, right_order):
    left, right = operands(height, depth, width)
    expected, right = exact(left, right), right.copy(right_order)
    whole, part = products(left.copy(left_order), [right, right[:, width // 2 :]], "bfloat16")
    # With AMX, the sums are rounded too.
    tolerance = {"atol": 1e-4, "rtol": 2**-8 * ("amx_bf16" in module.cpu_features())}
    np.testing.assert_allclose(whole, expected, **tolerance)
    np.testing.assert_allclose(part, expected[:, width // 2 :], **tolerance)
    np.testing.assert_allclose(times(right, "bfloat16")(left), expected, atol=1e-4)


def test_values_are_rounded_as_torch_rounds_them():
    values = np.float32([[1 + 2**-8, 1 + 3 * 2**-8, -1 - 2**-8 - 2**-20, 3.4e38, np.inf, np.nan]]).T
    one = np.ones((1, 1), np.float32)
    np.testing.assert_array_equal(times(one, "bfloat16")(values), exact(values, one))
    np.testing.assert_array_equal(times(values.T, "bfloat16")(one), exact(one, values.T))


def test_with_intels_matrix_units_the_large_products_are_onednns(monkeypatch):
    monkeypatch.setattr(module, "cpu_features", lambda: {"amx_bf16"})
    monkeypatch.setattr(module, "_multiply", None)
    left, right = operands(5, 7, 3)
    (got,) = products(left.copy("F"), [right], "bfloat16")
    assert got.dtype == np.float32
    np.testing.assert_allclose(got, exact(left, right), rtol=2**-8)


@pytest.mark.slow
def test_a_processor_without_the_instruction_gives_the_same(tmp_path):
    code = f"""
import numpy as np
from alsweep.learners.products import times
left, right = np.load(r"{tmp_path}/in.npz").values()
np.save(r"{tmp_path}/out.npy", times(right, "bfloat16")(left))
"""
    left, right = operands(9, 21, 70)
    np.savez(tmp_path / "in.npz", left, right)
    generic = os.environ | {"NUMBA_CPU_NAME": "generic"}
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, env=generic, check=True)
    np.testing.assert_allclose(np.load(tmp_path / "out.npy"), exact(left, right), atol=1e-4)
