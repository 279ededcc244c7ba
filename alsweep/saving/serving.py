"""A saved model as an MLflow model. Saved folders name this module, so it must not move."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from alsweep import __version__
from alsweep.saving.loading import load_model
from alsweep.saving.predictor import Predictor
from alsweep.study.tracking.store import QUIET_AND_QUICK
from alsweep.utils.errors import InputError


def describe(folder: Path) -> None:
    """Write MLflow's files into an empty folder."""
    for name, value in (QUIET_AND_QUICK | {"MLFLOW_UV_AUTO_DETECT": "false"}).items():
        os.environ.setdefault(name, value)
    from mlflow.pyfunc import save_model

    save_model(
        str(folder),
        loader_module=__name__,
        pip_requirements=[f"alsweep=={__version__}"],
        model_config={"trust": False},
    )


def _load_pyfunc(path: str, model_config: Mapping[str, Any]) -> "_Served":
    return _Served(load_model(path, trust=model_config["trust"] is True))


@dataclass(frozen=True)
class _Served:
    predictor: Predictor

    def predict(self, model_input: Any, params: object = None) -> Any:
        """Of a list of texts, or of a table with `text` and perhaps `topic`."""
        import pandas as pd
        from mlflow.exceptions import MlflowException

        table = pd.DataFrame(model_input)
        try:
            answers = self.predictor.predict(_texts(table), table.get("topic"))
        except InputError as error:
            raise MlflowException.invalid_parameter_value(str(error)) from None
        return answers.astype(object).where(answers.notna(), None)  # JSON has no NaN


def _texts(table: Any) -> Any:
    if "text" in table:
        return table["text"]
    if len(table.columns) == 1:
        return table.iloc[:, 0]
    raise InputError("Send a list of texts, or a table with a column named text.")
