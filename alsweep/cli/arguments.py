"""The commands and their flags. A flag may stand anywhere on the line."""

from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from alsweep import __version__
from alsweep.utils.errors import InputError, suggest

COMMANDS = {
    "label": "label a FILE's texts, or a project's, in the browser while a model learns",
    "advise": "how to label the rest of a corpus, judged on a labelled sample in FILE",
    "project": "`new DIR OVERRIDES` starts real labelling; `next`, `status`, `relabel` go on",
    "list": "every group and option, a line each",
    "plan": "the runs that OVERRIDES would make, which are done, and the estimated time",
    "status": "a sweep's runs by state, with each failure's cause",
    "report": "the verdict in the terminal, and DIR/report/",
    "bundle": "pack a sweep's results, presets and plug-ins into a zip file for others",
    "repeat": "in an unpacked bundle: make its runs again, and compare them with the author's",
    "ui": "open the MLflow UI",
    "sync": "bring MLflow up to date from the journals",
    "data": "`inspect OVERRIDES` shows what is read; `download NAME` fetches a corpus",
    "export": "write a project's or a run's labels to a file",
    "predict": "label a file's texts with a saved model, or a run's or project's last one",
    "save": "write a run's or project's last model to a folder that stands alone",
}

_OVERVIEW = """\
Find out which way of choosing what to label saves the most labelling, and how surely.
Finished runs are skipped and unfinished ones resumed, so a command can always be repeated.

examples:
  alsweep strategy=random,atlas -m seed=0-9      a sweep on the embedded corpus
  alsweep data=file data.path=reviews.csv        one run on a file of your own
  alsweep learner=bilstm_crf --cfg job           show every setting, and run nothing

groups (see `alsweep list`):
  data recipe learner encoding warm_start strategy oracle budget stop launcher experiment

common settings:
  seed=0-9  name=NAME  output_dir=multirun  device=auto  precision=auto  fresh=false
  budget.initial=64  budget.batch=64  budget.episodes=15  tracking.enabled=true

commands (each has its own --help):
""" + "".join(f"  {name:<9}{purpose}\n" for name, purpose in COMMANDS.items())

_DIR = "DIR (default: multirun/default), or the name= and output_dir= that made it"


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[:1].upper()}{message[1:]}. See {self.prog} --help.")


def parse(arguments: Sequence[str]) -> tuple[str, Namespace]:
    """The command, which is "run" if none is named, and its arguments."""
    command = arguments[0] if arguments and arguments[0] in COMMANDS else "run"
    if command == "run" and arguments and arguments[0].isalpha():
        raise InputError(f"There is no command '{arguments[0]}'. {suggest(arguments[0], COMMANDS)}")
    return command, parser_of(command).parse_intermixed_args(arguments[command != "run" :])


def parser_of(command: str) -> ArgumentParser:
    parser = _Parser(
        prog="alsweep" if command == "run" else f"alsweep {command}",
        description=COMMANDS.get(command, _OVERVIEW),
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    if command == "data":
        add("action", choices=["inspect", "download"])
        add("--json", action="store_true", help="print what was read as JSON")
    if command == "advise":
        add("file", type=Path, metavar="FILE", help="in any format that data=file reads")
    if command == "label":
        purpose = "texts in any format that data=file reads, or a project's folder"
        add("path", type=Path, metavar="FILE|DIR", help=purpose)
        add("--port", type=int, help="by default the same each time for a project, if it is free")
        purpose = "the address to listen on; by default only this machine reaches the screen"
        add("--host", default="127.0.0.1", help=purpose)
        add("--url", help="where others reach it through a proxy or tunnel, as https://HOST")
        add("--new-links", action="store_true", help="end every link so far, also your own")
        add("--no-browser", action="store_true", help="only print the link")
    if command == "project":
        add("action", choices=["new", "next", "status", "relabel", "annotators"])
        add("folder", type=Path, metavar="DIR", help="the project's folder")
        add("--watch", action="store_true", help="with next: go on whenever answers arrive")
        purpose = "with next: send the open batch's unanswered items again, with new ones"
        add("--new-batch", action="store_true", help=purpose)
        add("--undo", action="store_true", help="with relabel: take the last one back")
        purpose = "with relabel: send this label's items out again, as to split it"
        add("--ask-again", action="append", default=[], metavar="LABEL", help=purpose)
        add("--json", action="store_true", help="with status: print it as JSON")
    if command in ("run", "plan", "data", "advise", "project", "label"):
        add("overrides", nargs="*", metavar="OVERRIDES", help="key=value, in Hydra's grammar")
    if command in ("run", "plan", "data"):
        add("-m", "--multirun", action="store_true", help="run every combination of the values")
        add("-cn", "--config-name", default="config", metavar="NAME", help="your own main config")
    if command in ("run", "plan", "data", "list", "advise", "repeat", "project", "label"):
        flags = ("-cd", "--config-dir", "-cp", "--config-path")
        purpose = "a folder with options of your own; ./conf is always read"
        add(*flags, action="append", type=Path, default=[], metavar="DIR", help=purpose)
    if command == "list":
        add("groups", nargs="*", metavar="GROUP", help="only these groups")
    if command == "run":
        add("-c", "--cfg", choices=["job", "hydra", "all"], help="show the config, and run nothing")
        add("-p", "--package", metavar="KEY", help="with --cfg: only this part")
        add("--resolve", action="store_true", help="with --cfg: values are always resolved")
        add("-r", "--run", action="store_true", help="one run (the default)")
        add("-i", "--info", nargs="?", const="all", metavar="TOPIC", help="Hydra's diagnostics")
        add("--hydra-help", action="store_true", help="Hydra's own help")
        add("-sc", "--shell-completion", action="store_true", help="Hydra's tab completion")
        add("--version", action="version", version=f"alsweep {__version__}")
    if command in ("status", "report", "bundle"):
        add("where", nargs="*", metavar="DIR", help=_DIR)
    if command == "bundle":
        add("-o", "--output", type=Path, metavar="FILE.zip", required=True, help="the bundle")
        purpose = "also pack the corpus, and the other files that the settings name"
        add("--with-corpus", action="store_true", help=purpose)
    if command == "repeat":
        purpose = "your files, as in data.path=FILE; some of the seeds; or how to run, as device="
        add("overrides", nargs="*", metavar="OVERRIDES", help=purpose)
        add("--check", action="store_true", help="only compare the corpus and the libraries")
    if command == "report":
        add("--baseline", metavar="KEY=VALUE", help="compare with this instead of strategy=random")
        add("--split", default="test", help="test (the default) for verdicts, dev for choosing")
        add(
            "--metric",
            default="f1",
            help="f1 (the default), micro_f1, accuracy, precision or recall",
        )
        add("--axis", help="items, tokens, judged, cost or price; by default the budget's unit")
        add("--at", metavar="N,N", help="budgets on that axis for the table of scores")
        purpose = "show only these, in this order; repeat it, and rename with 'NAME as NEW'"
        add("--variant", action="append", metavar="NAME", help=purpose)
    if command in ("ui", "sync"):
        purpose = "a sweep's folder or one of sweeps (default: multirun); also tracking.uri=URI"
        add("where", nargs="*", metavar="DIR", help=purpose)
    if command == "ui":
        add("--port", type=int, help="by default 5000, or any that is free")
        add("--no-browser", action="store_true", help="only print the link")
    if command in ("export", "predict", "save"):
        purpose = "the folder of a run, a project, or a sweep that has one run"
        add("run", type=Path, metavar="RUN", help=purpose)
    if command in ("export", "predict", "save", "bundle", "repeat", "project", "label"):
        purpose = "allow any code and server that the folder names; once is enough"
        add("--trust", action="store_true", help=purpose)
    if command == "export":
        purpose = "every row of a project's files, or of a run's pool; the model labels the rest"
        add("--all", action="store_true", help=purpose)
    if command == "save":
        add("-o", "--output", type=Path, metavar="DIR", required=True, help="the model's folder")
        add("overrides", nargs="*", metavar="OVERRIDES", help="device= and precision=")
        add("--overwrite", action="store_true", help="replace a model that is there")
    if command == "predict":
        add("file", type=Path, metavar="FILE", help="texts in any format that data=file reads")
        purpose = "how to read it, as data.format=csv; also device= and precision="
        add("overrides", nargs="*", metavar="OVERRIDES", help=purpose)
        add("--text-column", metavar="NAME", help="where that cannot be inferred")
    if command in ("export", "predict"):
        purpose = "a .csv, .xlsx, .jsonl or .parquet file; by default standard output"
        add("-o", "--output", type=Path, metavar="FILE", help=purpose)
    return parser
