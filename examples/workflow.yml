# goldengit's gate on GitHub. Make each `gate` job a required check of the release branch.
name: Golden dataset

# Never pull_request_target: the gate runs the pull request's code, and that event would hand it your secrets.
on:
  pull_request:
    branches: ["main"]
  merge_group:

permissions:
  contents: read
  pull-requests: write # For the comment. A fork's token stays read-only.

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  gate:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        dataset: ["support"] # Or ["*"]: one job for every dataset, later ones included.
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # The gate also runs the base's commit and the baseline's.

      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"

      - name: Install the system under test
        run: if [ -f requirements.txt ]; then python -m pip install -r requirements.txt; fi

      - name: Run the set, and compare with the base and the baseline
        id: gate
        if: ${{ !cancelled() }} # Also after a failed step, so that no earlier verdict stays in the comment.
        # Name your copy of goldengit's repository, and a commit or tag of it. No account can have this name.
        uses: _REPLACE_WITH_YOUR_COPY_/goldengit@COMMIT
        with:
          dataset: ${{ matrix.dataset }}
          comment: true
        # env:
        #   OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}

      - name: Check the review, release and held-out rules
        if: ${{ !cancelled() }}
        env:
          BASE: ${{ github.event.merge_group.base_sha || format('refs/remotes/origin/{0}', github.base_ref) }}
        run: goldengit check --since "$BASE"

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() && steps.gate.outputs.verdict != '' }}
        with:
          name: gate-${{ matrix.dataset == '*' && 'all' || matrix.dataset }}
          path: |
            ${{ steps.gate.outputs.markdown }}
            ${{ steps.gate.outputs.junit }}
