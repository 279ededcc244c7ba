"""Hydra's flags that show something, and run nothing."""

from argparse import Namespace
from typing import Any

import yaml

from alsweep.cli.arguments import parser_of
from alsweep.composing.catalogue import Catalogue
from alsweep.composing.composer import Composition
from alsweep.composing.config_files import as_input_errors, config_files
from alsweep.utils.errors import InputError


def show_config(composition: Composition, arguments: Namespace) -> int:
    config = composition.job_config()
    config.pop("corpus_budget", None)
    # The rest of this node may refer to the run's folder, which is not known yet.
    known = {key: composition.resolved("hydra", key) for key in ("job", "launcher", "run")}
    hydra = {"hydra": composition.config["hydra"] | known}
    part: Any = {"job": config, "hydra": hydra, "all": hydra | config}[arguments.cfg]
    for name in arguments.package.split(".") if arguments.package else ():
        if not isinstance(part, dict) or name not in part:
            raise InputError(f"--package: the config has no {arguments.package}.")
        part = part[name]
    print(yaml.safe_dump(part, sort_keys=False, allow_unicode=True), end="")
    return 0


def hand_to_hydra(arguments: Namespace) -> int:
    """Not through `hydra.main`, whose argument parser Python 3.14 refuses."""
    name = arguments.config_name
    hydra = config_files(Catalogue(arguments.config_dir), name).hydra
    with as_input_errors():
        if arguments.shell_completion:
            hydra.shell_completion(name, arguments.overrides)
        elif arguments.info:
            hydra.show_info(arguments.info, name, arguments.overrides)
        else:
            hydra.hydra_help(name, parser_of("run"), arguments)
    return 0
