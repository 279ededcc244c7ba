# The network of scikit-activeml's README
_target_: benchmarks.peers.with_skactiveml.Perceptron
