"""The config groups."""

# Each group of components, with the method that its options must have.
GROUPS = {
    "data": "load",
    "learner": "fit",
    "encoding": "encode",
    "warm_start": "select",
    "strategy": "select",
    "oracle": "answer",
    "budget": "tariff",
    "stop": "judge",
    "goal": "allowed",
}
GROUP_NAMES = ("recipe", *GROUPS, "launcher", "experiment")
