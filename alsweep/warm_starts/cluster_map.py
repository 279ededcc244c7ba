"""The pool's 2-D points and the tuned parameter: computed once, and shared by a sweep's runs."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from alsweep.config.identity import content_key
from alsweep.encodings.checkpoints import Commits
from alsweep.storage.migrations.runs import upgraded_cluster_map
from alsweep.storage.records import ClusterRecord
from alsweep.utils.arrays import Floats, Ints, Matrix
from alsweep.utils.cache import cached_arrays
from alsweep.utils.files import digest, shared_json
from alsweep.utils.hardware import limited_threads
from alsweep.warm_starts.clustered import Clustered
from alsweep.warm_starts.projection import project

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ClusterMap:
    method: Clustered
    points: Floats  # by corpus-wide id, which the pool's items have from 0
    value: float
    file: Path

    def cluster(self, ids: Ints) -> Ints:
        return self.method.cluster(self.points[ids], self.value)


def cluster_map(
    method: Clustered,
    vectors: Callable[[], Matrix],
    key: object,
    commits: Commits,
    names: Sequence[str],
    folder: Path,
) -> ClusterMap:
    """`key` and their models' `commits` identify the vectors within the sweep.

    The sweep keeps its own copy, because UMAP gives other points on another machine.
    """
    method_key, algorithm = [key, content_key(method)], type(method).__name__.lower()

    def projected(rows: Matrix) -> dict[str, Floats]:
        log.info("Projecting the pool with UMAP, which takes about a minute the first time.")
        return {"points": project(rows)}

    def compute() -> ClusterRecord:
        import joblib

        rows = vectors()
        content = joblib.hash(rows)  # `key` holds only within one sweep
        points = cached_arrays("points", content, lambda: projected(rows))["points"]
        points = points.astype(float).round(5)
        with limited_threads(1):  # threads only slow problems this small
            tuning = cached_arrays(
                "tuning",
                [content, content_key(method)],
                lambda: {"value": np.array([method.tune(points)])},
            )
        value = tuning["value"].item()
        log.info("Clustering by %s with %s = %.3g.", algorithm, method.parameter, value)
        return {
            "algorithm": algorithm,
            "embedding": method.embedding,
            "model_commits": dict(commits),
            "parameter": method.parameter,
            "value": value,
            "ids": list(names),
            "points": points.tolist(),
            "labels": method.cluster(points, value).tolist(),
        }

    file = folder / f"clusters-{digest([method_key, names])[:12]}.json"
    record = upgraded_cluster_map(shared_json(file, compute), commits)
    if record["model_commits"] != commits:  # a model was updated after the first map was made
        file = file.with_stem(f"{file.stem}-{digest(commits)[:12]}")
        record = shared_json(file, compute)
    return ClusterMap(method, np.array(record["points"]), record["value"], file)
