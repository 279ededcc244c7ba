import shutil
from pathlib import Path

import pytest

import alsweep
from alsweep.storage.run_folder import find_runs
from alsweep.study.tracking.location import uri_for
from alsweep.study.tracking.mlflow_store import open_client
from tests.study.tracking.records import curves, go_on, mirrored, store_run


def shown(uri):
    return sorted(curves(uri).values())


def test_one_command_in_two_folders_makes_two_runs_and_fresh_replaces_only_its_own(shared):
    settings = {"data": "demo_documents", "budget.episodes": 1, "full_data": False}
    alsweep.run(settings, output_dir="mine")
    (mine,) = curves(shared)
    alsweep.run(settings, output_dir="yours")
    (yours,) = curves(shared).keys() - {mine}

    shutil.move("yours", "moved")
    alsweep.run(settings, output_dir="moved")
    assert curves(shared).keys() == {mine, yours}
    for tracking in (False, True):
        alsweep.run(settings | {"tracking.enabled": tracking}, output_dir="moved", fresh=True)
    assert len(now := curves(shared)) == 2 and mine in now and yours not in now


def test_a_folder_that_moved_is_not_mistaken_for_the_new_one_in_its_place(cli, shared):
    store_run("a/default", scores=[0.1])
    cli("sync a")
    shutil.move("a", "b")
    store_run("a/default", scores=[0.2])
    cli("sync a")
    assert shown(shared) == [[0.1], [0.2]]
    store_run("b/default", scores=[0.3])
    cli("sync b")
    assert shown(shared) == [[0.2], [0.3]]


@pytest.mark.parametrize("change", ["fresh", "goes on"])
def test_a_copy_shares_the_run_until_they_differ_and_never_touches_it(cli, shared, change):
    store_run("a/default", scores=[0.1])
    cli("sync a")
    original = curves(shared)
    shutil.copytree("a", "copy")
    cli("sync copy")
    assert curves(shared) == original

    if change == "fresh":
        store_run("copy/default", scores=[0.1, 0.2])
    else:
        go_on(*find_runs(Path("copy/default")), 0.2)
    for folder in ("copy", "a", "copy"):
        cli(f"sync {folder}")
        assert shown(shared) == [[0.1], [0.1, 0.2]] and original.keys() < curves(shared).keys()


def test_a_copy_keeps_its_results_in_view_when_the_original_starts_afresh(cli, shared):
    store_run("a/default", scores=[0.1])
    cli("sync a")
    shutil.copytree("a", "copy")
    store_run("a/default", scores=[0.2])
    cli("sync a")
    cli("sync copy")
    assert shown(shared) == [[0.1], [0.2]]


def test_a_copy_with_its_own_database_owns_the_runs_in_that(cli, local):
    store_run("multirun/default", scores=[0.1])
    cli("sync")
    shutil.copytree("multirun", "copy")
    store_run("copy/default", scores=[0.2])
    cli("sync copy")
    assert (shown(local), shown(uri_for(Path("copy")))) == ([[0.1]], [[0.2]])


@pytest.mark.parametrize("call", ["set_tag", "delete_run", "create_run", "log_batch"])
def test_dying_after_any_call_leaves_one_run_in_the_end(cli, shared, monkeypatch, call):
    store_run("multirun/default", scores=[0.1])
    cli("sync")
    store_run("multirun/default", scores=[0.2])
    client_class = type(open_client(shared))
    real = getattr(client_class, call)

    def and_die(*arguments):
        real(*arguments)
        raise ConnectionError

    with monkeypatch.context() as patch:
        patch.setattr(client_class, call, and_die)
        cli("sync", status=2)
    cli("sync")
    assert shown(shared) == [[0.2]]


@pytest.mark.parametrize("fresh", [False, True])
def test_a_run_with_only_the_tags_of_release_1_is_taken_over(cli, shared, fresh):
    run, client = store_run("multirun/default"), open_client(shared)
    experiment = client.create_experiment("default")
    tags = {"alsweep.run_id": run.id, "alsweep.created": str(run.summary()["created"])}
    ours = client.create_run(experiment, tags=tags).info.run_id
    theirs = client.create_run(experiment, tags=tags | {"alsweep.created": "5"}).info.run_id
    if fresh:
        store_run("multirun/default")
    cli("sync")
    now = curves(shared)
    assert now.pop(theirs) == [] and list(now.values()) == [[0.3, 0.5]] and (ours in now) != fresh
    assert not Path("mlruns").exists()


def test_what_users_changed_in_the_ui_stays(cli, shared):
    runs = [store_run("multirun/default", seed) for seed in (0, 1)]
    cli("sync")
    client, (deleted, edited) = mirrored(shared)
    edits = {"mlflow.runName": "my best", "mlflow.note.content": "Ask Friday.", "keep": "yes"}
    for key, value in edits.items():
        client.set_tag(edited.info.run_id, key, value)
    client.delete_run(deleted.info.run_id)
    client.rename_experiment(edited.info.experiment_id, "thesis")

    for run in runs:
        go_on(run, 0.6)
    assert "since deleted in MLflow: 1" in cli("sync")
    assert curves(shared, "thesis") == {edited.info.run_id: [0.3, 0.5, 0.6]}
    assert edits.items() <= client.get_run(edited.info.run_id).data.tags.items()
    assert client.get_experiment_by_name("default") is None

    store_run("other/default")
    cli("sync other")
    assert len(curves(shared, "thesis")) == len(curves(shared, "default")) == 1


def test_a_replaced_run_that_a_user_restored_stays(cli, shared):
    store_run("multirun/default", scores=[0.1])
    cli("sync")
    (first,) = curves(shared)
    store_run("multirun/default", scores=[0.2])
    cli("sync")
    open_client(shared).restore_run(first)
    cli("sync")
    store_run("multirun/default", scores=[0.3])
    cli("sync")
    assert shown(shared) == [[0.1], [0.3]]


def test_a_deleted_experiment_comes_back_only_for_new_runs_and_without_its_old_ones(cli, shared):
    store_run("multirun/default", scores=[0.1])
    cli("sync")
    client, (run,) = mirrored(shared)
    client.delete_experiment(run.info.experiment_id)
    assert "mlflow experiments restore" in cli("ui", status=2)
    store_run("multirun/default", seed=1, scores=[0.2])
    cli("sync")
    assert shown(shared) == [[0.2]]
