# Hashed spellings or words: weak, instant, and needs no download
_target_: alsweep.encodings.hashing.Hashing
dim: 256  # of a word's vector
document_dim: 16384  # of a document's sparse vector
