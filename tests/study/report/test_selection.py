from alsweep.study.report.selection import selection
from alsweep.study.report.timing import timing
from tests.study.report.sweeps import findings_of, query, write_run


def test_the_chosen_are_counted_against_the_rest_until_half_the_pool_is_used(tmp_path):
    pool = {
        "lengths": {"2": 2, "5": 4},
        "labels": {"non": 20, "pro": 4},
        "topics": {"a": 3, "b": 3},
    }
    batches = [
        [query(length=2, answer=["pro", "non"], topic="a")],
        [query(length=2, answer=["pro", "pro"], topic="a", size=0.5)],
        [query(length=5, answer=None, topic="b", size=0.5)],
    ]
    write_run(tmp_path, 0, [0.1, 0.2, 0.3], labeled=[1, 2, 4], batches=batches, pool=pool)
    found = selection(findings_of(tmp_path).results.variants[0])
    assert (found.chosen.labels, found.rest.labels) == ({"pro": 3, "non": 1}, {"pro": 1, "non": 19})
    assert (found.chosen.topics, found.rest.topics) == ({"a": 2}, {"a": 1, "b": 3})
    assert (found.chosen.mean_length, found.rest.mean_length) == (2, 5)
    assert (found.sizes, found.abstention_rate) == ({0.5: 2}, 0.5)


def test_time_per_episode_epoch_and_run_is_not_swayed_by_a_slow_start(tmp_path):
    # Each episode trains 4 epochs in 2 seconds.
    first, *_ = [write_run(tmp_path, seed, [0.1, 0.2]) for seed in range(3)]
    first.journal.write_text(first.journal.read_text().replace('"train": 2.0', '"train": 60', 1))
    found = timing(findings_of(tmp_path).results.variants[0])
    assert (found.per_episode["train"], found.per_epoch, found.per_run) == (2, 0.5, 5.2)
