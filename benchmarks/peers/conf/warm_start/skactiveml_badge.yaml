# scikit-activeml's BADGE, on an untrained network
_target_: benchmarks.peers.with_skactiveml.Badge
