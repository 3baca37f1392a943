# Copy to .github/workflows/golden.yml, and make the job a required check of the release branch.
name: Golden dataset

on:
  pull_request:

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # The gate reads its baseline from the pull request's base.

      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"

      - name: Install the system under test
        run: python -m pip install -r requirements.txt

      - name: Run the set, and compare with the baseline
        id: gate
        uses: your-org/goldengit@v0.1.0 # Your copy of goldengit's repository.
        with:
          confirm: 2

      - name: Check the review, release and held-out rules
        if: ${{ !cancelled() }}
        env:
          BASE: ${{ github.base_ref }}
        run: goldengit check --since "origin/$BASE"

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() && steps.gate.outputs.verdict != '' }}
        with:
          name: gate
          path: |
            ${{ steps.gate.outputs.markdown }}
            ${{ steps.gate.outputs.junit }}
