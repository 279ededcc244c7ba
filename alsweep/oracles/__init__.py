"""Oracles answer queries. They alone see the pool's gold labels."""
