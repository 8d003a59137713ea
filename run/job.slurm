#!/usr/bin/env bash
# A Slurm job that solves into NAME.h5, and requeues itself until it is done. Copy it and set the resources, then:
#
#     sbatch --job-name=NAME job.slurm PROBLEM [options of hamjac solve]
#
# The signal comes 300 s before the limit, which must be enough to write a checkpoint.
#SBATCH --job-name=hamjac
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=32
#SBATCH --time=24:00:00
#SBATCH --signal=B:USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append
set -u

hamjac=${HAMJAC:-hamjac}
most_requeues=100

# In the background, since a shell acts on signals only between commands.
srun "$hamjac" solve "$@" -o "$SLURM_JOB_NAME.h5" -checkpoint "$SLURM_JOB_NAME.checkpoint" &
launcher=$!

# SIGTERM means that the job was cancelled, or that Slurm will requeue it itself.
may_requeue=true
trap 'kill -USR1 $launcher' USR1
trap 'may_requeue=false; kill -USR1 $launcher' TERM
while kill -0 $launcher 2>/dev/null; do wait $launcher; done
wait $launcher
status=$?

if ((status == 75)) && $may_requeue; then
  if ((${SLURM_RESTART_COUNT:-0} < most_requeues)); then
    scontrol requeue "$SLURM_JOB_ID"
  else
    echo "Not requeued after $most_requeues times; submit the job again to continue." >&2
  fi
fi
exit $status
