# @package _global_
# AURC argument units (Trautmann et al. 2020), cross-domain: unseen topics in dev and test
data:
  _target_: alsweep.data.aurc.Aurc
  path: ${data_folder:}/aurc  # holds AURC_DATA.tsv and AURC_DOMAIN_SPLITS.tsv
  domain: cross  # which of the makers' splits: in or cross
