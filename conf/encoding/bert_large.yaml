# BERT large, cased (1.3 GB)
_target_: alsweep.encodings.transformer.Transformer
model: google-bert/bert-large-cased  # a Hugging Face name, or a folder
