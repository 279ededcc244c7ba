import shutil
import subprocess
from pathlib import Path

import pytest

from alsweep.study.report.citations import built_in
from alsweep.study.report.method import method
from alsweep.study.report.report_folder import write_report
from alsweep.study.report.report_options import ReportOptions
from tests.helpers import DOCUMENTS, write
from tests.study.report.sweeps import findings_of, write_rich_sweep

BIBTEX = r"@misc{doe25, author={D{\"o}e, Jo and van Roe, Al}, title={Longest}, year={2025}}"
PLUG_IN = f'''
class Longest:
    citation = r"""{BIBTEX}"""

    def select(self, pool, allowance, rng):
        return allowance.fill(pool.ranked_by(pool.lengths))
'''
SMALL = f"{DOCUMENTS} full_data=false budget.initial=10 budget.batch=5 budget.episodes=3"


def test_every_reference_is_for_something_that_exists():
    options = "".join(file.read_text() for file in Path(__file__).parents[3].glob("conf/*/*.yaml"))
    names = {name for names in built_in().values() for name in names} - {"statistics"}
    assert len(built_in()) == 41 and names <= set(options.split())


def test_the_method_gives_the_split_the_batches_and_each_components_paper(cli):
    write("cited_longest.py", PLUG_IN)
    write("conf/strategy/longest.yaml", "_target_: cited_longest.Longest")
    command = f"{SMALL} strategy=anchor strategy.inner=longest"
    cli(command)
    cli(f"{SMALL} strategy=badge")
    found = method(findings_of(Path("multirun/default")))
    assert "a pool of 168 items, 42 dev items, 84 test items" in found.text
    assert "All runs used the same split" in found.text
    assert "a first batch of 10 items followed by 2 batches of 5 items" in found.text
    assert "anchor (Döe and van Roe, 2025; Lesci and Vlachos, 2024), and badge (Ash" in found.text
    assert r"badge~\citep{ash2020deep}" in found.latex
    assert found.references[0].bibtex == BIBTEX

    own = BIBTEX.replace("2025", "2026")  # added to the file when the runs are done
    write("conf/strategy/longest.yaml", f"_target_: cited_longest.Longest\n_citation_: |\n  {own}")
    cli(command)
    findings = findings_of(Path("multirun/default"))
    assert len(findings.results.runs) == 2 and "van Roe, 2026" in method(findings).text


@pytest.mark.parametrize("text", ["Doe 2025", "'@misc{doe, title={T}}'", "'@misc{doe, author={D'"])
def test_a_citation_that_is_not_bibtex_is_refused_before_any_run(cli, text):
    option = f"_target_: alsweep.strategies.random.Random\n_citation_: {text}"
    write("conf/strategy/mine.yaml", option)
    assert "must be BibTeX" in cli(f"{SMALL} strategy=mine", status=2)
    assert not list(Path().glob("multirun/*/*/config.yaml"))


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX with booktabs and natbib")
def test_the_tables_and_every_reference_compile(tmp_path):
    write_rich_sweep(tmp_path, ["random", "a_b & 5%", r"\c#{~"], ["<x>", "[y]"], seeds=5)
    write_report(tmp_path, ReportOptions())
    write(tmp_path / "all.bib", "\n".join(each.bibtex for each in built_in()))
    inputs = "\n\n".join(rf"\input{{{file}}}" for file in tmp_path.glob("report/tables/*.tex"))
    write(
        tmp_path / "paper.tex",
        r"\documentclass{article}\usepackage{booktabs,natbib}\begin{document}"
        rf"{inputs}\nocite{{*}}\bibliographystyle{{plainnat}}\bibliography{{all}}\end{{document}}",
    )
    latex = ["pdflatex", "-interaction=batchmode", "-halt-on-error", "paper"]
    for command in (latex, ["bibtex", "paper"], latex, latex):
        subprocess.run(command, cwd=tmp_path, check=True)
    assert "Warning" not in (tmp_path / "paper.blg").read_text()
    assert "undefined" not in (tmp_path / "paper.log").read_text()
