# goldengit's gate on GitLab. Turn on "Pipelines must succeed" in the project's merge request settings.
# For a note on the merge request, set GOLDENGIT_COMMENT_TOKEN to an access token with the `api` scope.
goldengit:
  image: python:3.12
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && ($CI_MERGE_REQUEST_TARGET_BRANCH_NAME == "main")
  parallel:
    matrix:
      - GOLDENGIT_DATASET: ["support"] # Or ["*"]: one job for every dataset, later ones included.
  variables:
    # The URL of your copy of goldengit: a wheel, or a repository such as
    # git+https://gitlab-ci-token:${CI_JOB_TOKEN}@${CI_SERVER_HOST}/GROUP/goldengit.git@COMMIT
    GOLDENGIT_SOURCE: ""
    GOLDENGIT_EXTRAS: "" # Such as `s3`, for a DVC remote on S3.
    GIT_DEPTH: "0" # The gate also runs the base's commit and the baseline's.

  before_script:
    - rm -rf goldengit-reports && mkdir goldengit-reports && echo '*' >goldengit-reports/.gitignore
    - |
      : "${GOLDENGIT_SOURCE:?set it to the URL of your copy of goldengit}"
      python -m pip install --quiet "goldengit${GOLDENGIT_EXTRAS:+[$GOLDENGIT_EXTRAS]} @ $GOLDENGIT_SOURCE"
    # Install the system under test.
    - if [ -f requirements.txt ]; then python -m pip install -r requirements.txt; fi

  script:
    - |
      if [ "$(git rev-parse --is-shallow-repository)" = true ]; then deepen=--unshallow; else deepen=; fi
      git fetch --quiet --tags $deepen origin '+refs/heads/*:refs/remotes/origin/*'
      # A baseline that was made on a branch is on none after a squash.
      for folder in datasets/$GOLDENGIT_DATASET; do
        if commit=$(goldengit runs show baseline --json --dataset="${folder#datasets/}" 2>/dev/null |
          python -I -c 'import json, sys; print(json.load(sys.stdin)["commit"])' 2>/dev/null); then
          git fetch --quiet -- origin "$commit" || true # The gate says so if it needs the commit.
        fi
      done
    - |
      if [ -n "${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-}" ]; then # Merged results, or a merge train.
        base=$CI_MERGE_REQUEST_TARGET_BRANCH_SHA
      elif [ "$CI_PROJECT_ID" = "$CI_MERGE_REQUEST_PROJECT_ID" ]; then
        base=refs/remotes/origin/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME
      else # In a fork, origin's branch of that name is the fork's own.
        base=$CI_MERGE_REQUEST_DIFF_BASE_SHA
      fi
      if [ "$GOLDENGIT_DATASET" = '*' ]; then which=--all; else which=--dataset=$GOLDENGIT_DATASET; fi
      code=0
      goldengit gate "$which" --base="$base" \
        --markdown=goldengit-reports/gate.md --junit=goldengit-reports/gate.xml || code=$?
      goldengit check --since="$base"
      exit "$code"

  after_script:
    - python -P -m goldengit.cli.comment gitlab "$GOLDENGIT_DATASET" goldengit-reports/gate.md

  artifacts:
    when: always
    paths: [goldengit-reports/gate.md]
    reports:
      junit: goldengit-reports/gate.xml
