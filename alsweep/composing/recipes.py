"""The options that a recipe chooses for a task."""

from alsweep.composing.composer import Composition
from alsweep.composing.misfits import Misfit
from alsweep.config.building import converted
from alsweep.core.tasks import Task, TaskName
from alsweep.utils.errors import InputError, suggest


def recipe_choices(composition: Composition, task: Task) -> dict[str, str]:
    """By group. What the recipe leaves open is the task's default."""
    name = f"recipe={composition.choices['recipe']}"
    by_task = converted(
        composition.config.get("recipe", {}), dict[TaskName, dict[str, str]], f"In {name}, recipe"
    )
    if by_task and task not in by_task:
        raise Misfit(
            "recipe", f"{name} has no entry for {task}. Add one, or choose another recipe."
        )
    choices = by_task.get(task, {})
    if unknown := sorted(choices.keys() - task.defaults.keys()):
        raise InputError(
            f"{name} cannot choose '{unknown[0]}'. {suggest(unknown[0], task.defaults)}"
        )
    return {**task.defaults, **choices}
