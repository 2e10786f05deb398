#!/bin/sh
# A tour of the example, in a copy, so that the checkout stays as it is.
set -eu
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp -R "$(dirname "$0")/varsmith.yaml" "$(dirname "$0")/layers" "$(dirname "$0")/stacks" "$(dirname "$0")/modules" "$copy"
cd "$copy"
unset VARSMITH_STORE
export VARSMITH_KEY=a-key-for-this-demo-only

say() { printf '\n## %s\n' "$1"; }
show() { printf '\n$ %s\n' "$*"; "$@"; }

say "Which source wins?"
show varsmith explain canary-eu kubernetes_version
show varsmith explain prod-eu tags

say "Is every stack sound?"
show varsmith check

say "Apply one stack with real OpenTofu."
show varsmith run canary-eu apply --auto-approve

say "Record a version of each stack, and deliver it to a file."
show varsmith apply --auto-approve

say "Change one value: it makes a new version."
sed 's/max: 12/max: 20/' stacks/prod-eu.varsmith.yaml >edited && mv edited stacks/prod-eu.varsmith.yaml
show varsmith plan
show varsmith apply --auto-approve

say "Go back."
show varsmith promote prod-eu v1 --auto-approve
show varsmith history prod-eu
