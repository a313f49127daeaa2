#!/bin/bash
# Reconstructs one scan in four shards:  sbatch slurm-array.sh SCAN RECIPE OUTPUT
# Each task takes a block of the slices, and the last to finish makes OUTPUT. To continue after a
# failure, submit it again, whole or with only the failed tasks, as sbatch --array=2.
#SBATCH --job-name=slicelens
#SBATCH --array=0-3
#SBATCH --time=1:00:00
# Add what your site needs, as sbatch --gpus=1 --cpus-per-task=8 --mem=16G.

slicelens-cli run "$1" --recipe "$2" -o "$3" --shard auto --threads "${SLURM_CPUS_PER_TASK:-1}"
