from tests.study.tracking.records import mirrored, store_run


def names(uri):
    _, runs = mirrored(uri)
    return [run.data.params["variant"] for run in sorted(runs, key=lambda r: r.info.start_time)]


def test_a_variant_keeps_one_name_of_its_own_as_seeds_variants_and_folders_are_added(cli, shared):
    store_run("multirun/default")
    cli("sync")
    store_run("multirun/default", strategy="atlas", learner="lstm")
    store_run("multirun/default", seed=1)
    cli("sync")
    store_run("other/default", encoding="glove")
    cli("sync other")
    store_run("third/default", corpus="edited")
    cli("sync third")
    *legible, last = names(shared)
    assert legible == ["random", "atlas (lstm)", "random", "random (glove)"]
    assert last.startswith("random ") and last not in legible


def test_recipes_are_named_and_what_they_choose_is_not(cli, shared):
    for recipe, learner in [("quick", "context_crf"), ("strong", "finetune")]:
        choices = {"learner": learner, "strategy": "herding"}
        store_run("multirun/default", recipe={"name": recipe, **choices}, **choices)
        cli("sync")
    assert names(shared) == ["quick (herding)", "strong (herding)"]


def test_seeds_that_each_draw_a_split_are_one_variant_and_chosen_splits_are_not(cli, shared):
    def store(seed, split, **choices):
        settings = {"data.split_seed": split}
        store_run("multirun/default", seed, settings=settings, corpus=f"c{split}", **choices)

    store(0, 0)
    cli("sync")
    store(1, 1)
    store(2, 2)
    for split, seed in [(0, 0), (0, 1), (1, 0), (1, 1)]:
        store(seed, split, strategy="margin")
    cli("sync")
    chosen = [f"margin (data.split_seed={split})" for split in (0, 0, 1, 1)]
    assert names(shared) == ["random"] * 3 + chosen
