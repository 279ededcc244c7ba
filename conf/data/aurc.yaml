# @package _global_
# AURC argument units (Trautmann et al. 2020), in-domain: the same topics in every split
data:
  _target_: alsweep.data.aurc.Aurc
  path: ${data_folder:}/aurc  # holds AURC_DATA.tsv and AURC_DOMAIN_SPLITS.tsv
  domain: in  # which of the makers' splits: in or cross
