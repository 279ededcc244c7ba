import numpy as np

from alsweep.warm_starts import cluster_map
from alsweep.warm_starts.clustered import Dbscan


def test_other_vectors_under_the_same_name_get_their_own_points(tmp_path, monkeypatch):
    """As after a change of the precision, or of the model's commit."""
    monkeypatch.setattr(cluster_map, "project", lambda vectors: vectors)
    names = list(map(str, range(12)))
    for sweep, vectors in enumerate(np.random.default_rng(0).normal(size=(2, 12, 2))):
        folder = tmp_path / str(sweep)
        made = cluster_map.cluster_map(Dbscan(), vectors.copy, "key", {}, names, folder)
        np.testing.assert_allclose(made.points, vectors, atol=1e-4)
