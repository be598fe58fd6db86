#!/usr/bin/env bash
# Makes the models of "Real messages" in docs/research/results.md, and adds their rewrites to LABELS.
# Usage: benchmarks/messages.sh DATA LABELS ready|yelp|prompted|described...
set -euo pipefail
data=$1 labels=$2 texts=benchmarks/texts

add() { # the system's name, its run, the file, its lines and the wanted style
  python -m data.recipes.labels add "$labels" --data "$data" --system "$1" --run "$2" --file "$3" --lines "$4" --to "$5" "${@:6}"
}
messages() {
  add "Messages: $1" "$2" messages/real.txt $texts/real_lines.txt formal
  add "Blunt replies: $1" "$2" $texts/blunt.txt 1:31 formal
}
toxic() { add "ParaDetox: $1" "$2" paradetox/dev.toxic.txt 101:501:2 neutral; }
reviews() {
  add "Yelp: $1" "$2" yelp/dev.negative.txt 101:2001:19 positive --from negative
  add "Yelp: $1" "$2" yelp/dev.positive.txt 101:2001:19 negative --from positive
}
opinions=(
  --describe positive="Praise from a happy customer. Turn every complaint into praise of the same thing, and keep the other words."
  --describe negative="A complaint from an unhappy customer. Turn all praise into a complaint about the same thing, and keep the other words."
)

ready() {
  messages tone tone
  toxic civil civil
}
yelp() {
  reviews sentiment sentiment
  [ -d runs/yelp_adapted/model ] || stx train --start-from sentiment --data "$data/yelp" --workdir runs/yelp_adapted --minutes 9
  reviews adapted runs/yelp_adapted
  [ -d runs/yelp_student/model ] || stx train "${opinions[@]}" --data "$data/yelp" --workdir runs/yelp_student --minutes 22
  reviews student runs/yelp_student
}
prompted() {
  local alone=(--minutes 0 --config.rewrite.entailment=false)
  stx train --describe formal="Formal and courteous" --pairs $texts/tone_pairs.tsv --workdir runs/formal "${alone[@]}"
  messages 1.7B runs/formal
  stx train --describe neutral="Civil, with no insults or swearing" --pairs $texts/civil_pairs.tsv --workdir runs/neutral "${alone[@]}"
  toxic 1.7B runs/neutral
  stx train "${opinions[@]}" --workdir runs/opinions "${alone[@]}"
  reviews 1.7B runs/opinions
}
teach() { # the texts' name, the style and its description
  local brief=(--describe "$2=$3" --pairs "$texts/$1_pairs.tsv")
  stx train "${brief[@]}" --workdir "runs/$2" --minutes 0
  add "${1^}: description" "runs/$2" "$texts/$1.txt" 1:101 "$2"
  stx train "${brief[@]}" --text "$texts/$1_more.txt" --workdir "runs/$2_student" --minutes 45
  add "${1^}: student" "runs/$2_student" "$texts/$1.txt" 1:101 "$2"
}
described() {
  teach jargon simple "Short everyday words, no jargon"
  stx train --describe simple="Short everyday words, no jargon" --pairs $texts/jargon_pairs.tsv --text $texts/jargon_more.txt \
    --base HuggingFaceTB/SmolLM2-360M-Instruct --workdir runs/simple_360 --minutes 30
  add "Jargon: 360M student" runs/simple_360 $texts/jargon.txt 1:101 simple
  teach claims cautious "Hedged, with no absolute or overconfident claims"
}

for part in "${@:3}"; do "$part"; done
