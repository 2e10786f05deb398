# For stacks that run in CI itself. Copy this to .github/workflows/varsmith-run.yml; docs/ci.md lists its settings.
name: Varsmith run

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: varsmith-run-${{ github.ref }} # never cancelled, since an engine may be applying

defaults:
  run:
    shell: bash # which, once named, runs with pipefail
    working-directory: . # the folder of varsmith.yaml

env:
  VARSMITH_SOURCE: ${{ vars.VARSMITH_SOURCE }}
  VARSMITH_KEY: ${{ secrets.VARSMITH_KEY }}
  VARSMITH_STORE: ${{ secrets.VARSMITH_STORE }}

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
      changes: ${{ steps.plan.outputs.changes }}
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

      - name: Plan
        id: plan
        if: env.HAS_SECRETS == 'true' || github.event_name == 'push'
        run: |
          : "${VARSMITH_KEY:?Add it as a secret of the repository.}"
          plan=$RUNNER_TEMP/plan.md status=0
          varsmith run --all plan --out "$RUNNER_TEMP/plans" --format markdown --detailed-exitcode >"$plan" || status=$?
          cat "$plan" >>"$GITHUB_STEP_SUMMARY"
          if [ "$status" -ne 2 ]; then exit "$status"; fi
          echo "changes=true" >>"$GITHUB_OUTPUT"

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

      - uses: actions/upload-artifact@v4
        if: github.event_name == 'push' && steps.plan.outputs.changes
        with:
          name: plans # they are encrypted with VARSMITH_KEY
          path: ${{ runner.temp }}/plans
          retention-days: 7
          overwrite: true

  apply:
    needs: plan
    if: github.event_name == 'push' && needs.plan.outputs.changes
    runs-on: ubuntu-latest
    environment: production # its required reviewers approve the plans in the run's summary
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
      - uses: actions/download-artifact@v4
        with:
          name: plans
          path: ${{ runner.temp }}/plans

      - name: Apply
        run: varsmith run apply --from "$RUNNER_TEMP/plans" --format markdown | tee -a "$GITHUB_STEP_SUMMARY"
