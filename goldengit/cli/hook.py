"""What the git hook runs. It is `goldengit check --staged`, without the time that click takes to load."""

import gc
import sys


def main() -> None:
    gc.disable()  # The process is short, and makes no cycles worth finding.
    from goldengit.cli.output import exit_on_failure, note
    from goldengit.curate.check import check_staged
    from goldengit.model.finding import errors
    from goldengit.report.findings import lines
    from goldengit.store.git import Repository

    with exit_on_failure():
        findings = check_staged(Repository.around())
        note(lines(findings))
        sys.exit(1 if errors(findings) else 0)


if __name__ == "__main__":
    main()
