# Documents: a local entailment model labels them from the labels' names
_target_: alsweep.oracles.models.zero_shot.ZeroShot
model: facebook/bart-large-mnli  # a name on huggingface.co, or a folder
model_revision: null  # a branch, tag or commit
hypothesis: This example is {}.  # {} stands for each name of data.label_names
price_item: 0.0  # what one answer costs you, in price.unit
test_items: 0  # it also labels this many test items, outside the budget, to be scored on them
answers: null  # the folder that keeps its answers; null: <output_dir>/<name>/model-answers
