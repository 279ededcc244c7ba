# From each cluster, the items nearest its centre
_target_: alsweep.strategies.clusters.ClusterRepresentative
