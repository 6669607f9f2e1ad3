# One Slurm job per run: `ablate study hydra/launcher=slurm hydra.launcher.partition=gpu hydra.launcher.gpus_per_node=1`.
# Needs the slurm extra, and a working folder that the nodes can see.
defaults:
  - submitit_slurm

name: ablate  # a checksum of the folder and the study is appended
# Slurm's job numbers can repeat, and submitit would take an old job's result for the new one's.
submitit_folder: ${hydra.sweep.dir}/.submitit/${now:%Y-%m-%d_%H-%M-%S}/%j
timeout_min: 720  # of one run; submitit's own hour would cut off many real ones
cpus_per_task: 1
mem_gb: 4
array_parallelism: 64
stderr_to_stdout: true
setup: # shell lines that run before each job
  - export OMP_NUM_THREADS=$SLURM_CPUS_PER_TASK
