# MPNet joined with E5-small (570 MB): the strong recipe's vectors for documents
_target_: alsweep.encodings.joined.Joined
parts:
  - _target_: alsweep.encodings.transformer.Transformer
    model: sentence-transformers/all-mpnet-base-v2
    layers: [9, 12]
    scaled: true
    with_topic: true
    document_mean: pieces
  - _target_: alsweep.encodings.transformer.Transformer
    model: intfloat/e5-small-v2
    layers: null
    scaled: true
    with_topic: true
    document_mean: pieces
