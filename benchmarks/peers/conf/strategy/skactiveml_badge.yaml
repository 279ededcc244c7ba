# scikit-activeml's BADGE
_target_: benchmarks.peers.with_skactiveml.Badge
