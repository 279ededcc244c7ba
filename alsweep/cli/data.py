"""`alsweep data inspect` and `alsweep data download`."""

from argparse import Namespace

from alsweep.cli.sweep import request
from alsweep.data.download import download_corpus
from alsweep.data.inspection import describe, summary_lines
from alsweep.data.writing import print_records
from alsweep.utils.errors import InputError


def data(arguments: Namespace) -> int:
    if arguments.action == "download":
        if len(arguments.overrides) != 1:
            raise InputError("Name one corpus, as in: alsweep data download wnut17")
        print(*download_corpus(arguments.overrides[0].removeprefix("data=")), sep="\n")
        return 0
    planner, command = request(arguments)
    compositions = planner.compositions(command)
    corpora = {planner.corpus_in(c.resolved("data")): c.choices for c in compositions}
    for encoded_corpus, choices in corpora.items():
        if arguments.json:
            print_records([describe(encoded_corpus.corpus)])
        else:
            print(*summary_lines(encoded_corpus.corpus), sep="\n")
            models = f"learner={choices['learner']} encoding={choices['encoding']}"
            print(f"Task: {encoded_corpus.corpus.task}, with {models}")
    return 0
