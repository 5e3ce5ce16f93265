#!/usr/bin/env bash
#SBATCH --job-name=wavecheck-shard
# One task of the array that `submit` starts.
set -euo pipefail
count=$1 corpus=$2
shift 2
own=$corpus.shards/$SLURM_ARRAY_TASK_ID

# A shard keeps a corpus of its own, since SQLite's locks cannot be trusted between nodes. It is
# kept from run to run for the solver's answers, and learns here what the others have found.
if [ -e "$corpus" ]; then
  wavecheck corpus merge --db "$own.db" "$corpus"
fi
status=0
wavecheck "$@" --shard "$SLURM_ARRAY_TASK_ID/$count" --jobs "${SLURM_CPUS_PER_TASK:-1}" \
  --db "$own.db" --json >"$own.jsonl" || status=$?
echo $status >"$own.status"
exit $status
