name: goldengit gate
description: Score a system against its golden dataset, and fail if it got worse than the baseline.

inputs:
  dataset:
    description: The dataset, where the repository has several.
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
  confirm:
    description: How many times to rerun a flip that would block by itself.
    default: ""
  release:
    description: Whether to test the held-out slice too.
    default: "false"
  extras:
    description: goldengit's extras to install, such as `openai` for a judge or a chat endpoint.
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

    - name: Gate
      id: gate
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        GATE_DATASET: ${{ inputs.dataset }}
        GATE_RUN: ${{ inputs.run }}
        GATE_TARGET: ${{ inputs.target }}
        GATE_BASE: ${{ inputs.base }}
        GATE_CONFIRM: ${{ inputs.confirm }}
        GATE_RELEASE: ${{ inputs.release }}
        GATE_MERGE_INTO: ${{ github.base_ref }}
        GATE_QUEUE_BASE: ${{ github.event.merge_group.base_sha }}
      run: |
        reports=$(mktemp -d "$RUNNER_TEMP/goldengit.XXXXXX")
        base=${GATE_BASE:-${GATE_QUEUE_BASE:-${GATE_MERGE_INTO:+refs/remotes/origin/$GATE_MERGE_INTO}}}
        args=("--markdown=$reports/gate.md" "--junit=$reports/gate.xml")
        args+=(${base:+"--base=$base"} ${GATE_DATASET:+"--dataset=$GATE_DATASET"})
        args+=(${GATE_TARGET:+"--target=$GATE_TARGET"} ${GATE_CONFIRM:+"--confirm=$GATE_CONFIRM"})
        case "$GATE_RELEASE" in
          true) args+=(--release) ;;
          false) ;;
          *) echo "the input 'release' is true or false" >&2; exit 2 ;;
        esac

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
