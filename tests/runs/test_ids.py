from tests.helpers import DOCUMENTS, plan, write


def test_a_default_that_a_file_leaves_out_counts_as_if_it_were_shown(here):
    def run_id(settings):
        write(
            "conf/learner/mine.yaml", f"_target_: alsweep.learners.classifiers.Logreg\n{settings}"
        )
        return plan(f"{DOCUMENTS} learner=mine").runs[0].folder.id

    assert run_id("") == run_id("C: 10") != run_id("C: 1")
