name: goldengit gate
description: Score a system against its golden dataset, and fail if it got worse than the baseline.

inputs:
  dataset:
    description: The dataset, where the repository has several, or `*` for all of them with one report.
    default: ""
  run:
    description: A run that an earlier step made. Without one, the target is run.
    default: ""
  target:
    description: The system under test. Without one, that of dataset.yaml.
    default: ""
  base:
    description: The commit that the change is held against. Without one, the pull request's base.
    default: ""
  base-target:
    description: The system as the base has it, such as the URL of what is deployed.
    default: ""
  base-run:
    description: A run of the base's system that an earlier step made.
    default: ""
  trials:
    description: How many times to run each item. Without a number, that of dataset.yaml.
    default: ""
  confirm:
    description: The most reruns of a flip that would block by itself. Without a number, that of dataset.yaml, or 10.
    default: ""
  comment:
    description: "Whether to keep one comment on the pull request up to date. It needs `pull-requests: write`."
    default: "false"
  release:
    description: Whether to test the held-out slice too.
    default: "false"
  extras:
    description: goldengit's extras to install, such as `s3` for a DVC remote on S3.
    default: ""
  working-directory:
    description: A folder inside the repository.
    default: .

outputs:
  verdict:
    description: pass, blocked or inconclusive. Empty if the gate could not start.
    value: ${{ steps.gate.outputs.verdict }}
  markdown:
    description: The path of the report, sized for a pull request's comment.
    value: ${{ steps.gate.outputs.markdown }}
  junit:
    description: The path of the JUnit report.
    value: ${{ steps.gate.outputs.junit }}

# Inputs reach the scripts only through the environment, so that none can become a command.
runs:
  using: composite
  steps:
    - name: Install goldengit beside the system under test
      shell: bash
      env:
        EXTRAS: ${{ inputs.extras }}
      run: python -m pip install --quiet "${GITHUB_ACTION_PATH}${EXTRAS:+[$EXTRAS]}"

    - name: Fetch the history, and make sure that the change is checked out
      id: history
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        GATE_DATASET: ${{ inputs.dataset }}
        GATE_BASE: ${{ inputs.base }}
        GATE_MERGE_INTO: ${{ github.event.pull_request.base.ref }}
        GATE_QUEUE_BASE: ${{ github.event.merge_group.base_sha }}
        GATE_HEAD: >-
          ${{ github.event.pull_request.head.sha || github.event.merge_group.head_sha
          || github.event.workflow_run.head_sha }}
        GATE_COMMENTED_ON: ${{ github.event.issue.pull_request && github.event.issue.number }}
        GIT_TERMINAL_PROMPT: "0"
      run: |
        has() { git rev-parse --quiet --verify --end-of-options "$1^{commit}" >/dev/null; }
        fetch() { git fetch --quiet "$@" || echo "::warning::git fetch failed. Check out with fetch-depth: 0."; }
        branches=(--tags origin '+refs/heads/*:refs/remotes/origin/*')
        base=${GATE_BASE:-${GATE_QUEUE_BASE:-${GATE_MERGE_INTO:+refs/remotes/origin/$GATE_MERGE_INTO}}}

        if [ "$(git rev-parse --is-shallow-repository)" = true ]; then
          fetch --unshallow "${branches[@]}"
        elif [ -n "$base" ] && ! has "$base"; then
          fetch "${branches[@]}"
        fi
        # A runner's clone knows other branches only as the remote's.
        if ! has "$base" && has "refs/remotes/origin/${base#refs/heads/}"; then
          base=refs/remotes/origin/${base#refs/heads/}
        fi
        # A baseline that was made on a branch is on none after a squash.
        datasets=("$GATE_DATASET") commits=("$base")
        if [ "$GATE_DATASET" = '*' ]; then datasets=("$(git rev-parse --show-toplevel)"/datasets/*); fi
        for dataset in "${datasets[@]##*/}"; do
          commits+=("$(goldengit runs show baseline --json ${dataset:+"--dataset=$dataset"} 2>/dev/null |
            python -I -c 'import json, sys; print(json.load(sys.stdin)["commit"])' 2>/dev/null || true)")
        done
        for commit in "${commits[@]}"; do
          if [[ $commit =~ ^[0-9a-f]{40,64}$ ]] && ! has "$commit"; then
            git fetch --quiet origin "$commit" || true # The gate says so if it needs the commit.
          fi
        done

        head=$GATE_HEAD
        if [ -n "$GATE_COMMENTED_ON" ]; then # That event does not name the head.
          git fetch --quiet origin "refs/pull/$GATE_COMMENTED_ON/head"
          head=$(git rev-parse FETCH_HEAD)
        fi
        if [ -n "$head" ] && ! git merge-base --is-ancestor "$head" HEAD 2>/dev/null; then
          echo "::error::The checkout does not hold $head, the change to test. Run on pull_request, with the default ref."
          exit 2
        fi
        echo "base=${base//[$'\r\n']/ }" >>"$GITHUB_OUTPUT"

    - name: Gate
      id: gate
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        GATE_DATASET: ${{ inputs.dataset }}
        GATE_RUN: ${{ inputs.run }}
        GATE_TARGET: ${{ inputs.target }}
        GATE_BASE: ${{ steps.history.outputs.base }}
        GATE_BASE_TARGET: ${{ inputs.base-target }}
        GATE_BASE_RUN: ${{ inputs.base-run }}
        GATE_TRIALS: ${{ inputs.trials }}
        GATE_CONFIRM: ${{ inputs.confirm }}
        GATE_RELEASE: ${{ inputs.release }}
        GATE_COMMENT: ${{ inputs.comment }}
      run: |
        if ! [[ "$GATE_RELEASE $GATE_COMMENT" =~ ^(true|false)\ (true|false)$ ]]; then
          echo "the inputs 'release' and 'comment' are true or false" >&2
          exit 2
        fi
        reports=$(mktemp -d "$RUNNER_TEMP/goldengit.XXXXXX")
        args=("--markdown=$reports/gate.md" "--junit=$reports/gate.xml")
        if [ "$GATE_DATASET" = '*' ]; then args+=(--all); else args+=(${GATE_DATASET:+"--dataset=$GATE_DATASET"}); fi
        args+=(${GATE_TARGET:+"--target=$GATE_TARGET"})
        args+=(${GATE_TRIALS:+"--trials=$GATE_TRIALS"} ${GATE_CONFIRM:+"--confirm=$GATE_CONFIRM"})
        args+=(${GATE_BASE:+"--base=$GATE_BASE"} ${GATE_BASE_RUN:+"--base-run=$GATE_BASE_RUN"})
        args+=(${GATE_BASE_TARGET:+"--base-target=$GATE_BASE_TARGET"})
        if [ "$GATE_RELEASE" = true ]; then args+=(--release); fi

        code=0
        goldengit gate "${args[@]}" -- ${GATE_RUN:+"$GATE_RUN"} || code=$?

        if [ -f "$reports/gate.md" ]; then
          verdicts=([0]=pass [1]=blocked [3]=inconclusive)
          {
            echo "verdict=${verdicts[code]:-}"
            echo "markdown=$reports/gate.md"
            echo "junit=$reports/gate.xml"
          } >>"$GITHUB_OUTPUT"
        elif [ "$code" = 0 ]; then
          echo "the system under test ended the process before there was a verdict" >&2
          exit 3
        fi
        exit "$code"

    - name: Comment on the pull request
      if: ${{ always() && inputs.comment == 'true' && github.event.pull_request }}
      shell: bash
      env:
        GATE_DATASET: ${{ inputs.dataset }}
        GATE_REPORT: ${{ steps.gate.outputs.markdown }}
        GOLDENGIT_COMMENT_TOKEN: ${{ github.token }}
      run: python -I "$GITHUB_ACTION_PATH/goldengit/cli/comment.py" github "$GATE_DATASET" "$GATE_REPORT"
