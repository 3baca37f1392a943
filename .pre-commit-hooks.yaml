- id: goldengit
  name: goldengit
  description: Check golden datasets for their review, release and held-out rules.
  entry: goldengit-hook
  language: python
  # A filter on files would skip a commit that only deletes an item.
  always_run: true
  pass_filenames: false
  stages: [pre-commit, pre-merge-commit]
  minimum_pre_commit_version: "3.2.0"
