from pathlib import Path

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from nltk.metrics import AnnotationTask, binary_distance, jaccard_distance

from alsweep.core.scheme import Scheme
from alsweep.project.agreement import agreement, alpha
from alsweep.storage.history import Entry
from alsweep.storage.store import Store, Text

# The four observers of Krippendorff (2011), "Computing Krippendorff's alpha-reliability".
OBSERVERS = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]
LABEL = st.sampled_from("abc")
ANSWERS = {
    "classification": st.tuples(LABEL),
    "tagging": st.tuples(LABEL, LABEL, LABEL),
    "multilabel": st.sets(LABEL, min_size=1).map(sorted).map(tuple),
}


def agreement_of(task, heard):
    store = Store(Path(":memory:"), is_new=True)
    store.set_scheme(Scheme(task).with_labels("abc"))
    words = ("x", "y", "z") if task == "tagging" else None
    for item, name, said in heard:
        text = Text("x y z", str(item), words, name=str(item))
        store.record(Entry(store.add_text(text), said and text.marks(said, store.scheme), name))
    return agreement(store)


def test_the_published_example():
    units = [[int(v) for v in unit if v != "."] for unit in zip(*OBSERVERS, strict=True)]
    assert alpha(units) == pytest.approx(0.743, abs=5e-4)
    assert alpha(units, lambda a, b: (a - b) ** 2) == pytest.approx(0.849, abs=5e-4)


@pytest.mark.parametrize("task", ANSWERS)
@given(data=st.data())
def test_alpha_equals_that_of_nltk(task, data):
    by_name = st.dictionaries(st.sampled_from(["a1", "a2", "a3"]), ANSWERS[task], min_size=1)
    items = data.draw(st.lists(by_name, min_size=3, max_size=8))
    heard = [(item, *pair) for item, answers in enumerate(items) for pair in answers.items()]
    ours = agreement_of(task, heard)
    assume(ours and ours.alpha is not None)
    if task == "multilabel":
        theirs = AnnotationTask([(by, n, frozenset(s)) for n, by, s in heard], jaccard_distance)
    else:
        words = [(by, (n, at), tag) for n, by, said in heard for at, tag in enumerate(said)]
        theirs = AnnotationTask(words, binary_distance)
    assert ours.alpha == pytest.approx(theirs.alpha())


def test_skips_and_second_thoughts_do_not_count():
    first = [(1, "a1", ("a",)), (1, "a2", ("b",)), (2, "a1", ("b",)), (2, "a2", ("b",))]
    later = [(1, "a2", ("a",)), (3, "a1", ("a",)), (3, "a2", None)]
    found = agreement_of("classification", first + later)
    assert found == agreement_of("classification", first)
    assert (found.items, found.agreed, found.annotators) == (2, 1, ("a1", "a2"))


def test_one_label_everywhere_has_no_alpha():
    assert agreement_of("classification", [(1, "a1", ("a",)), (1, "a2", ("a",))]).alpha is None
