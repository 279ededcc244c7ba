"""Recipes: which one suits a corpus, and the options that one chooses for a task."""

import re
from math import ceil

from alsweep.composing.compatibility import Incompatible
from alsweep.composing.composer import Composition
from alsweep.config.building import TARGET, converted
from alsweep.core.tasks import Task, TaskName
from alsweep.core.texts import Texts
from alsweep.utils.errors import InputError, suggest

AUTO, PAPER, QUICK, MULTILINGUAL = "auto", "paper", "quick", "multilingual"

_OWN_CORPORA = ("alsweep.data.file.File", "alsweep.data.hub.Hub")
_TEXTS_READ, _CHARACTERS_READ = 500, 400
_ENGLISH_SHARE = 0.8
# A headline or a tweet is too short to be sure of. So a text passes for English unless another
# language is likelier by this much, in nats.
_DOUBT = 7.0
_NO_LANGUAGE = re.compile(r"https?://[!-~]+|[!-~]*[0-9@][!-~]*")


def recipe_for(texts: Texts) -> str:
    """What `recipe=auto` stands for. Give it the pool's texts."""
    return QUICK if english_share(texts) >= _ENGLISH_SHARE else MULTILINGUAL


def english_share(texts: Texts) -> float:
    """Of an even sample of the texts, the share that may be English, by langid.py's model."""
    sample = texts.strings[:: ceil(len(texts) / _TEXTS_READ) or 1]
    return sum(map(_may_be_english, sample)) / max(len(sample), 1)


def _may_be_english(text: str) -> bool:
    import py3langid

    # Numbers, codes and links are in no language, and would outweigh the words of a short text.
    scores = dict(py3langid.rank(_NO_LANGUAGE.sub(" ", text[:_CHARACTERS_READ])))
    return bool(scores["en"] >= max(scores.values()) - _DOUBT)


def named_recipe(composition: Composition) -> str:
    """The one that was named, or else the default: `auto` for a user's corpus outside a preset."""
    choices, data = composition.choices, composition.config.get("data") or {}
    is_own = data.get(TARGET) in _OWN_CORPORA and not choices["experiment"]
    return choices["recipe"] or (AUTO if is_own else PAPER)


def recipe_choices(composition: Composition, task: Task) -> dict[str, str]:
    """By group. What the recipe leaves open is the task's default."""
    name = f"recipe={composition.choices['recipe']}"
    by_task = converted(
        composition.config.get("recipe", {}), dict[TaskName, dict[str, str]], f"In {name}, recipe"
    )
    if by_task and task not in by_task:
        raise Incompatible(
            "recipe", f"{name} has no entry for {task}. Add one, or choose another recipe."
        )
    choices = by_task.get(task, {})
    if unknown := sorted(choices.keys() - task.defaults.keys()):
        raise InputError(
            f"{name} cannot choose '{unknown[0]}'. {suggest(unknown[0], task.defaults)}"
        )
    return {**task.defaults, **choices}
