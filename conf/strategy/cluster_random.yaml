# From each cluster, random items
_target_: alsweep.strategies.clusters.ClusterRandom
