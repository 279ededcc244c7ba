"""Carrying out one frozen run, in whichever process a launcher gives it."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from alsweep.composing.frozen import Config, assemble, parts_of, source_of
from alsweep.composing.ids import identity_of
from alsweep.config.trust import import_from
from alsweep.core.model import Model
from alsweep.encodings.encoded_corpus import EncodedCorpus
from alsweep.goals.options import Dataset
from alsweep.loop.components import Components
from alsweep.loop.context import RunContext
from alsweep.loop.dataset_run import DatasetRun
from alsweep.loop.episodes import run_episodes
from alsweep.loop.journal import answers_in, held_out_records
from alsweep.loop.session import Session
from alsweep.oracles.base import Waiting
from alsweep.storage.annotator_marks import store_marks
from alsweep.storage.predictions import store_held_out, store_predictions
from alsweep.storage.records import Episode, Summary
from alsweep.storage.run_folder import RunFolder
from alsweep.study.runs.full_data import full_data_scores
from alsweep.study.runs.hydra_jobs import in_hydra_job, log_levels
from alsweep.study.runs.logs import run_log
from alsweep.study.runs.marking import marks_of
from alsweep.study.runs.state import is_done, marked_test_items
from alsweep.study.runs.summary import add_thresholds, describe_run, opening_summary
from alsweep.study.runs.weights import is_worth_keeping, keep_weights
from alsweep.utils.arrays import Ints
from alsweep.utils.errors import InputError, is_out_of_gpu_memory, one_line
from alsweep.utils.hardware import (
    Hardware,
    limited_threads,
)

log = logging.getLogger(__name__)

# The last corpus, which a worker's next run most likely shares.
_corpora: dict[str, EncodedCorpus] = {}


def execute(run: RunFolder) -> None:
    """Start or resume the run. A failure is recorded in its folder, and then raised."""
    with run.lock():
        config = run.config()
        try:
            if not is_done(run, config):
                with run_log(run.log, log_levels(config)), limited_threads(config["threads"]):
                    in_hydra_job(run, config, partial(_carry_out, run, config))
        except Exception:
            run.job.unlink(missing_ok=True)
            raise
        run.job.unlink(missing_ok=True)


def record_death(run: RunFolder, cause: str) -> None:
    """Mark a run as failed whose process was killed before it could record that."""
    with suppress(OSError), run.lock(timeout=1):
        summary = run.summary() or opening_summary(run.config(), None)
        run.write_summary({**summary, "status": "failed", "message": cause})
        run.job.unlink(missing_ok=True)
        with run.log.open("a") as file:
            print(cause, file=file)


def context_of(run: RunFolder, config: Config, *, is_encoded: bool = False) -> RunContext:
    """The frozen run's context, provided that its files and code are what they were.

    If its corpus `is_encoded` already, the encoding is no reason to take a GPU.
    """
    import_from(config["import_from"])
    identity = config["identity"]
    if _corpus_key(config) not in _corpora:
        _corpora.clear()
        _corpora[_corpus_key(config)] = EncodedCorpus(source_of(config).load())
    encoded_corpus = _corpora[_corpus_key(config)]
    parts = parts_of(config)
    current = identity_of(config, parts, encoded_corpus.corpus, run.sweep)
    if changed := [part for part, value in current.items() if value != identity[part]]:
        raise InputError(
            f"Its {' and '.join(changed)} changed after the run was planned. "
            "Repeat the command to make runs for what is there now."
        )
    components = assemble(parts, config)
    begun = run.summary() if run.episode_count() else None
    if is_encoded:
        config = config | {"device": device_for(config, components.runs_on_gpu)}
    hardware = hardware_of(config, components, begun)
    context = RunContext(components, encoded_corpus, run.sweep, hardware)
    is_open = is_encoded and not begun and (hardware.device, config["precision"]) == ("cpu", "auto")
    return context.as_encoded() if is_open else context


def do_shared_work(context: RunContext) -> None:
    try:
        context.prepare()
    except (InputError, OSError):
        raise
    except Exception as error:
        if is_out_of_gpu_memory(error):  # runs without a card would encode on one core instead
            raise InputError(one_line(error)) from error
        log.warning("Shared work failed: %s", one_line(error))  # its runs fail too, and log why


def _corpus_key(config: Config) -> str:
    return repr([config["identity"]["corpus"], config["data"]])


def hardware_of(config: Config, components: Components, begun: Summary | None) -> Hardware:
    """A run keeps the precision, and the models' commits, that it began with."""
    if begun:
        return components.hardware(config["device"], begun["precision"], begun["model_commits"])
    commits = config.get("model_commits", {})  # those of the run that it repeats
    return components.hardware(config["device"], config["precision"], commits)


def device_for(config: Config, uses_gpu: bool) -> str:
    """The setting `device`, but `auto` looks for a card only for work that uses one."""
    return "cpu" if config["device"] == "auto" and not uses_gpu else config["device"]


def _carry_out(run: RunFolder, config: Config) -> None:
    summary = opening_summary(config, run.summary())
    run.write_summary(summary)
    try:
        _run_to_end(run, config, summary)
        summary["status"] = "finished"
    except Waiting as waiting:
        summary["status"], summary["message"] = "waiting", str(waiting)
    except Exception as error:
        summary["status"], summary["message"] = "failed", one_line(error)
        log.error(
            "The run failed: %s", summary["message"], exc_info=not isinstance(error, InputError)
        )
        raise
    finally:
        summary["episodes"] = run.episode_count()
        run.write_summary(summary)


def _run_to_end(run: RunFolder, config: Config, summary: Summary) -> None:
    context, done = context_of(run, config, is_encoded=True), run.episodes()
    context.prepare()
    describe_run(summary, config, context)
    run.write_summary(summary)
    log.info("On %s (%s), from episode %d.", summary["host"], context.hardware.device, len(done))

    def record(episode: Episode) -> None:
        run.append(episode)
        log.info(
            "Episode %d: %d labelled, dev %s",
            episode["episode"],
            episode["labeled"],
            episode["dev"],
        )

    latest: list[tuple[Episode, Model]] = []

    def keep(episode: Episode, predicted: Mapping[str, Ints], model: Model) -> None:
        store_predictions(run, episode, predicted)
        latest[:] = [(episode, model)]

    store_held_out(run, context.corpus.fingerprint, held_out_records(context))
    summary["ended"] = run_episodes(context, done, record, keep)
    if latest and config["keep_weights"] and is_worth_keeping(context.components.learner):
        keep_weights(run, *latest[0], config["keep_weights"])
    latest.clear()  # the full-data fit needs the room
    if summary["ended"] == "total":
        summary["total"] = context.components.budget.left(0)
    if isinstance(goal := context.components.goal, Dataset):
        session = Session(context, answers_in(history := run.episodes(), context.corpus))
        summary["goal"] = DatasetRun(session, goal, history).outcome()
    store_marks(run, list(marks_of(context, run)))
    if counts := marked_test_items(config["oracle"]):
        summary["test_items"] = counts

    full_data = summary["full_data"]
    if full_data is None and config["full_data"]:
        full_data = full_data_scores(config, context)
    if full_data is not None:
        add_thresholds(summary, run.episodes(), full_data)
