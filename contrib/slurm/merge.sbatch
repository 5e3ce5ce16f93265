#!/usr/bin/env bash
#SBATCH --job-name=wavecheck-merge
# Runs after the array that `submit` starts. Exits as wavecheck would have: 2 if a shard broke or
# was cut off, or else 1 if one found something, or else 3 if one left something undecided.
set -euo pipefail
count=$1 corpus=$2

databases=() statuses=
for ((number = 1; number <= count; number++)); do
  shard=$corpus.shards/$number
  [ ! -e "$shard.db" ] || databases+=("$shard.db")
  status=$(cat "$shard.status" 2>/dev/null || true)
  if [[ $status != [013] ]]; then
    echo "shard $number did not finish: see $shard.log"
    status=2
  fi
  statuses+=$status
done

[ ${#databases[@]} -gt 0 ] || exit 2
wavecheck corpus merge --db "$corpus" "${databases[@]}" || exit 2
wavecheck corpus report --db "$corpus" --output "${corpus%.db}.html" || exit 2
for status in 2 1 3; do
  [[ $statuses != *$status* ]] || exit $status
done
