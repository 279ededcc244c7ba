# @package _global_
# Job arrays on a SLURM cluster, through submitit
defaults:
  - override /hydra/launcher: submitit_slurm

launcher:
  partition: null  # null, here and below: the site's default
  cpu_partition: null  # for jobs that use no GPU; null: the same as partition
  account: null
  qos: null
  constraint: null
  gpus: 1  # for each job that uses one; 0 for CPU nodes
  cpus: null  # null: threads × runs_per_job
  mem_gb: 16
  timeout_min: 240
  requeues: 20  # how often a job that reaches its time limit is queued again
  array_parallelism: 64  # jobs of one array at a time
  runs_per_job: 1  # these run side by side and share the job's GPU
  setup: null  # shell lines to run first, as in ["module load cuda"]
  wait: true  # false: submit and return

hydra:
  launcher:
    partition: ${launcher.partition}
    account: ${launcher.account}
    qos: ${launcher.qos}
    constraint: ${launcher.constraint}
    gpus_per_node: ${launcher.gpus}
    cpus_per_task: ${launcher.cpus}
    mem_gb: ${launcher.mem_gb}
    timeout_min: ${launcher.timeout_min}
    max_num_timeout: ${launcher.requeues}
    array_parallelism: ${launcher.array_parallelism}
    setup: ${launcher.setup}
    signal_delay_s: 60
