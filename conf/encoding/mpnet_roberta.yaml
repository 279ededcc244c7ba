# MPNet joined with RoBERTa (940 MB): the strong recipe's vectors for words
_target_: alsweep.encodings.joined.Joined
parts:
  - _target_: alsweep.encodings.transformer.Transformer
    model: sentence-transformers/all-mpnet-base-v2
    layers: [6, 9, 12]
    scaled: true
    with_topic: true
    document_mean: pieces
  - _target_: alsweep.encodings.transformer.Transformer
    model: FacebookAI/roberta-base
    layers: [9]
    scaled: true
    with_topic: true
    document_mean: pieces
