"""A saved model as an MLflow model. Saved folders name this module, so it must not move."""

import shutil
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import requires
from pathlib import Path
from typing import Any

import numpy as np

from alsweep.saving.loading import load_model
from alsweep.saving.model_folder import ModelFolder
from alsweep.saving.predictor import Predictor
from alsweep.utils.errors import InputError
from alsweep.utils.mlflow_settings import configure_mlflow

_PACKAGE = Path(__file__).resolve().parents[1]
_WANTED = "Send a text, a list of texts, or a table with a column named text."


def describe(folder: Path) -> None:
    """Write MLflow's files into an empty folder, with a copy of alsweep for MLflow to import.

    The requirements must not name alsweep: on a public index, that name may be anybody's.
    """
    configure_mlflow()
    from mlflow.pyfunc import save_model

    save_model(
        str(folder),
        loader_module=__name__,
        code_paths=[str(_PACKAGE)],
        pip_requirements=_dependencies(),
        model_config={"trust": False, "device": "auto", "precision": "auto"},
    )


def copy_model(source: ModelFolder, target: ModelFolder, *, overwrite: bool) -> None:
    """The same model and card, with MLflow's files written anew."""
    source.check()
    with target.draft(overwrite=overwrite) as draft:
        describe(draft.path)
        shutil.copytree(source.parts, draft.parts)
        for file in filter(Path.exists, (source.manifest, source.card)):
            shutil.copyfile(file, draft.path / file.name)


def _dependencies() -> list[str]:
    """alsweep's requirements without extras. A checkout's pyproject.toml is preferred if it is
    there.
    """
    if (project := _PACKAGE.parent / "pyproject.toml").is_file():
        about = tomllib.loads(project.read_text(encoding="utf-8")).get("project", {})
        if about.get("name") == "alsweep":
            return list(about["dependencies"])
    return [line for line in requires("alsweep") or () if "extra ==" not in line]


def _load_pyfunc(path: str, model_config: Mapping[str, Any]) -> "_Served":
    placement = {key: model_config.get(key, "auto") for key in ("device", "precision")}
    return _Served(load_model(path, trust=model_config["trust"] is True, **placement))


@dataclass(frozen=True)
class _Served:
    predictor: Predictor

    def predict(self, model_input: Any, params: object = None) -> Any:
        """Label a text, a list of texts, or a table with `text` and perhaps the other columns."""
        from mlflow.exceptions import MlflowException

        try:
            table = _table(model_input)
            others = map(table.get, ("topic", "guess", "guess_confidence"))
            answers = self.predictor.predict(_texts(table), *others)
        except InputError as error:
            raise MlflowException.invalid_parameter_value(str(error)) from None
        return answers.astype(object).where(answers.notna(), None)  # JSON has no NaN


def _table(given: Any) -> Any:
    """MLflow hands a single text over as an array with no dimensions."""
    import pandas as pd

    try:
        if isinstance(given, Mapping):
            return pd.DataFrame({name: np.atleast_1d(cells) for name, cells in given.items()})
        return pd.DataFrame(
            given if isinstance(given, list | pd.DataFrame) else np.atleast_1d(given)
        )
    except ValueError:
        raise InputError(_WANTED) from None


def _texts(table: Any) -> Any:
    if "text" in table:
        return table["text"]
    if len(table.columns) == 1:
        return table.iloc[:, 0]
    raise InputError(_WANTED)
