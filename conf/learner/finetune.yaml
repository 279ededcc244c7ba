# Any task: a pretrained transformer, trained with a linear head. It reads no encoding
_target_: alsweep.learners.tuning.Finetune
model: sentence-transformers/all-MiniLM-L6-v2  # a Hugging Face name, or a folder
model_revision: null  # a commit, tag or branch; null is the one last downloaded
lr: null  # the peak rate; null is 1e-4 for MiniLM, and less for wider models
batch_size: 16
epochs: 3.0  # passes over the labels, unless the next two say otherwise
min_steps: 120
max_steps: null  # wins over min_steps
dropout: 0.1
window: 128  # the most pieces read at once; a longer text is read in several windows
with_topic: true  # the model reads "topic : text"
