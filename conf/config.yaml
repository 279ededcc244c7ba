defaults:
  - _self_
  - data: demo
  - recipe: null  # chooses the next four, unless you do; null: auto for your files, else paper
  - learner: null
  - encoding: null
  - warm_start: null
  - strategy: null
  - oracle: gold
  - budget: items
  - stop: never
  - goal: model
  - launcher: local
  - experiment: null

seed: 0  # or a range, as in 0-9; auto adds seeds until the verdicts settle
name: default  # the sweep's folder under output_dir, and its MLflow experiment
output_dir: multirun
device: auto  # cpu, cuda or cuda:N
precision: auto  # float32 or bfloat16, for transformers and the BiLSTMs; auto takes the faster
threads: 1  # for each run; encoding uses every core
full_data: true  # also fit on the whole pool, for the thresholds
keep_weights: 1.0  # GB of the latest runs' neural networks that the sweep keeps, for alsweep save
fresh: false  # redo runs that exist

strategy:
  subpool: null  # show any strategy only this many random items of the pool
  audit: null  # the share of each batch that is drawn at random, for a project's estimate

settle:  # for seed=auto
  margin: 1.0  # points; variants that surely differ by less count as equal
  max_seeds: 40
  minutes: null  # start no round that would end later than this
  baseline: null  # as for alsweep report --baseline

price:  # time or money, recorded beside the cost
  item: 0.0
  word: 0.0
  unit: null

tracking:
  enabled: true
  uri: null  # null: MLFLOW_TRACKING_URI, or else SQLite at <output_dir>/mlflow.db

hydra:
  job:
    name: alsweep
  run:
    dir: ${output_dir}/${name}
  sweep:
    dir: ${output_dir}/${name}
