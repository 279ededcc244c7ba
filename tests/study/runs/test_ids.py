from alsweep.learners.classifiers import Logreg
from tests.helpers import DOCUMENTS, plan, write


def test_a_default_that_a_file_leaves_out_counts_as_if_it_were_shown(here):
    def run_id(settings):
        write(
            "conf/learner/mine.yaml", f"_target_: alsweep.learners.classifiers.Logreg\n{settings}"
        )
        return plan(f"{DOCUMENTS} learner=mine").runs[0].folder.id

    assert run_id("") == run_id("C: 10") != run_id("C: 1")


def test_a_new_revision_of_a_built_in_makes_new_runs(here, monkeypatch):
    before = plan(DOCUMENTS).runs[0].folder.id
    monkeypatch.setattr(Logreg, "revision", 2, raising=False)
    assert plan(DOCUMENTS).runs[0].folder.id != before
