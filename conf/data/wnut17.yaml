# @package _global_
# WNUT 2017 emerging entities (Derczynski et al. 2017), with BIO tags
data:
  _target_: alsweep.data.wnut17.Wnut17
  path: ${data_folder:}/wnut17  # holds the makers' three CoNLL files
