# MiniLM, a small and quick transformer (90 MB); encoding.model takes any other
_target_: alsweep.encodings.transformer.Transformer
model: sentence-transformers/all-MiniLM-L6-v2  # a Hugging Face name, or a folder
