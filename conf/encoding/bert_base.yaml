# BERT base, cased (440 MB)
_target_: alsweep.encodings.transformer.Transformer
model: google-bert/bert-base-cased  # a Hugging Face name, or a folder
