"""`alsweep list`."""

from argparse import Namespace

from alsweep.composing.catalogue import Catalogue
from alsweep.config.groups import GROUP_NAMES
from alsweep.utils.errors import InputError, suggest


def list_options(arguments: Namespace) -> int:
    catalogue = Catalogue(arguments.config_dir)
    for group in arguments.groups or GROUP_NAMES:
        if group not in GROUP_NAMES:
            raise InputError(f"There is no group '{group}'. {suggest(group, GROUP_NAMES)}")
        defaults = {option for owner, option in catalogue.defaults if owner == group}
        print(group)
        for option in sorted(catalogue.options[group], key=lambda name: name not in defaults):
            mark = "*" if option in defaults else " "
            print(f" {mark} {option:<25} {catalogue.description(group, option)}".rstrip())
    print("\n* the default, for its task or corpus")
    print("To see an option's settings: alsweep GROUP=OPTION --cfg job")
    return 0
