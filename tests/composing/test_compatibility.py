import pytest

from tests.helpers import DOCUMENTS


@pytest.mark.slow
def test_what_only_a_glob_brought_in_is_left_out_with_one_line_each(cli):
    printed = cli(f"plan {DOCUMENTS} 'strategy=glob(*)' 'oracle=glob([g*,h*])' seed=0,1")
    left_out = [line for line in printed.splitlines() if line.startswith("Left out")]
    assert len(left_out) == len(set(left_out))
    for option, reason in [
        ("strategy=bald", "dropout"),
        ("strategy=replay", "strategy.source"),
        ("strategy=static_aal", "budget=prefix"),
        ("oracle=human", "one run at a time"),
    ]:
        assert any(line.startswith(f"Left out {option}:") and reason in line for line in left_out)
        assert f"-{option.partition('=')[2]}-" not in printed
    assert printed.count("-tfidf-margin-s") == 2


def test_an_option_is_left_out_only_where_it_does_not_fit(cli):
    printed = cli(f"plan {DOCUMENTS} 'strategy=glob(bal*)' learner=logreg,mlp")
    assert "1 run in" in printed and "mlp-tfidf-bald" in printed
    printed = cli(f"plan {DOCUMENTS} strategy=bald 'learner=glob([logr*,ml*])'")
    assert "1 run in" in printed and "Left out learner=logreg: strategy=bald needs" in printed


def test_a_corpus_that_is_not_there_is_left_out(cli, here, monkeypatch):
    monkeypatch.setenv("ALSWEEP_DATA", str(here))
    printed = cli("plan 'data=glob([demo*,wnut*,fil*])'")
    assert "2 runs in" in printed and "Left out data=file" in printed
    assert "alsweep data download wnut17" in printed


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ("strategy=random,bald", "dropout"),
        ("'strategy=glob([bald,rand*])'", "dropout"),
        ("strategy=random,bald 'stop=glob(*)'", "dropout"),
        ("'strategy=glob(rand*)' learner=logreg,lin_crf", "Try learner=logreg"),
        ("'strategy=glob(*)' strategy.pick=likliest", "likeliest"),
        ("'strategy=glob(subinstance*)'", "budget=prefix"),
        ("'strategy=glob(zz*)'", "no value to try"),
    ],
)
def test_what_is_named_outright_or_leaves_nothing_is_refused(cli, overrides, cause):
    printed = cli(f"plan {DOCUMENTS} {overrides}", status=2)
    assert printed.startswith("Error:") and cause in printed
