# Copy this to .github/workflows/varsmith.yml. docs/ci.md lists the settings that it needs.
name: Varsmith

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: varsmith-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

defaults:
  run:
    shell: bash # which, once named, runs with pipefail
    working-directory: . # the folder of varsmith.yaml

env:
  VARSMITH_SOURCE: ${{ vars.VARSMITH_SOURCE }}
  VARSMITH_KEY: ${{ secrets.VARSMITH_KEY }}
  VARSMITH_STORE: ${{ secrets.VARSMITH_STORE }}
  TFE_TOKEN: ${{ secrets.TFE_TOKEN }}

jobs:
  plan:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    env:
      # A pull request from a fork or from Dependabot gets no secrets.
      HAS_SECRETS: ${{ secrets.VARSMITH_KEY != '' }}
    outputs:
      digest: ${{ steps.plan.outputs.digest }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # so that Varsmith can tell a checkout that is behind the last apply
          persist-credentials: false
      - uses: opentofu/setup-opentofu@v1
        with:
          tofu_wrapper: false
      - name: Install
        run: pipx install "varsmith[postgres] @ git+$VARSMITH_SOURCE"

      - name: Check without secrets
        if: env.HAS_SECRETS != 'true' && github.event_name == 'pull_request'
        run: varsmith check --offline --format github

      - name: Check
        if: env.HAS_SECRETS == 'true' || github.event_name == 'push'
        run: |
          : "${VARSMITH_KEY:?Add it as a secret of the repository.}"
          varsmith check --format github

      - name: Plan
        id: plan
        if: env.HAS_SECRETS == 'true'
        run: |
          plan=$RUNNER_TEMP/plan.md status=0
          varsmith plan --format markdown --detailed-exitcode >"$plan" || status=$?
          cat "$plan" >>"$GITHUB_STEP_SUMMARY"
          if [ "$status" -ne 2 ]; then exit "$status"; fi
          # The digest of the very plan that people read, from its summary line.
          digest=$(sed -n '3s/^Plan \([0-9a-f]*\):.*/\1/p' "$plan")
          echo "digest=${digest:?}" >>"$GITHUB_OUTPUT"

      - name: Comment
        if: ${{ !cancelled() && github.event_name == 'pull_request' && steps.plan.outcome != 'skipped' }}
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.html_url }}
        run: |
          plan=$RUNNER_TEMP/plan.md
          run=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID
          {
            # A comment holds 65,536 characters.
            if [ "$(wc -c <"$plan")" -lt 65000 ]; then cat "$plan"; else head -n 3 "$plan"; fi
            printf '\n[The whole plan and its log](%s)\n' "$run"
          } | gh pr comment "$PULL_REQUEST" --body-file -

  apply:
    needs: plan
    if: github.event_name == 'push' && needs.plan.outputs.digest
    runs-on: ubuntu-latest
    environment: production # its required reviewers approve the plan in the run's summary
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: opentofu/setup-opentofu@v1
        with:
          tofu_wrapper: false
      - name: Install
        run: pipx install "varsmith[postgres] @ git+$VARSMITH_SOURCE"

      - name: Apply
        env:
          DIGEST: ${{ needs.plan.outputs.digest }}
        run: varsmith apply --expect "$DIGEST"
