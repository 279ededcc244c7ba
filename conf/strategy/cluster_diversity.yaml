# From each cluster, the items furthest from its centre
_target_: alsweep.strategies.clusters.ClusterDiversity
