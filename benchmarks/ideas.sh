#!/usr/bin/env bash
# Adds the rewrites of "The dial and the versions" in docs/research/results.md to LABELS.
# Usage: benchmarks/ideas.sh DATA LABELS tone|yelp...    (yelp needs the run that messages.sh makes)
set -euo pipefail
data=$1 labels=$2

parts() { # the model's name, and the options that choose it and its lines
  local add=(python benchmarks/ideas.py add "$labels" --data "$data" "${@:2}")
  "${add[@]}" --part dial --system "$1"
  "${add[@]}" --part copy --system "$1, copy bonus"
  "${add[@]}" --part versions --system "$1"
  "${add[@]}" --part versions --system "$1, codes alone" --config.decode.codes=true --config.decode.temperature=0
  "${add[@]}" --part versions --system "$1, sampling alone" --config.decode.codes=false
  "${add[@]}" --part like --system "$1"
}
tone() {
  local lines
  lines=$(mktemp)
  awk 'NR % 2 == 0' benchmarks/texts/real_lines.txt >"$lines"
  parts tone --run tone --file messages/real.txt --lines "$lines" --to formal
  rm "$lines"
}
yelp() {
  parts Yelp --run runs/yelp_adapted --file yelp/dev.negative.txt --lines 110:2001:38 --from negative --to positive
  parts Yelp --run runs/yelp_adapted --file yelp/dev.positive.txt --lines 110:2001:38 --from positive --to negative
}

for part in "${@:3}"; do "$part"; done
