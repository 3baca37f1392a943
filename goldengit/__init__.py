"""Golden datasets in git: reviewed items, semver releases and exact paired comparisons."""
