import csv
import io

import pytest

from alsweep.data.writing import as_csv
from alsweep.pages.tables import Table, as_latex


def read_back(cell):
    return list(csv.reader(io.StringIO(as_csv(["h"], [[cell]]), newline="")))[1][0]


@pytest.mark.parametrize("cell", ["=1+1", "+A1", "-1+A1", "@SUM(A1)", " =1", "\t1", "-1\n=2"])
def test_a_formula_is_disarmed(cell):
    assert read_back(cell) == f"'{cell}"


@pytest.mark.parametrize("cell", [-0.011, "-1.1", "+0.4", "> 960", 'a "b",\nc', "votes=3"])
def test_numbers_and_plain_text_are_left_alone(cell):
    assert read_back(cell) == str(cell)


def test_latex_holds_no_command_of_the_users():
    table = Table("t", "a\n\\end", ["90%", "x"], [["[a]_\\input{b}$&#", "> -9 ~^\ndetail"]])
    assert as_latex(table).splitlines() == [
        r"% a \end",
        r"% Needs \usepackage{booktabs}.",
        r"\begin{tabular}{lr}",
        r"\toprule",
        r"90\% & x \\",
        r"\midrule",
        r"{[}a]\_\textbackslash{}input\{b\}\$\&\# & "
        r"\textgreater{} $-$9 \textasciitilde{}\textasciicircum{} \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]
