"""What the git hook runs: `goldengit check --staged`, arranged so that nobody minds waiting for it."""

import gc
import os
import sys
import threading
from importlib import import_module

from goldengit.cli.output import exit_on_failure, note
from goldengit.storage.git.repository import Repository
from goldengit.storage.git.trees import commit_in_making


def main() -> None:
    gc.disable()  # The process is short, and makes no cycles worth finding.
    with exit_on_failure():
        # Python loads the rules while git works, and must not keep git's answers waiting.
        sys.setswitchinterval(0.0005)
        threading.Thread(target=import_module, args=["goldengit.dataset.checks.commit"]).start()
        head, staged = commit_in_making(Repository.around())
        from goldengit.dataset.checks.commit import check_commit
        from goldengit.model.finding import EXIT_CODES, verdict
        from goldengit.report.terminal.findings import lines

        findings = check_commit(head, staged)
        note(lines(findings))
    os._exit(EXIT_CODES[verdict(findings)])  # Taking the snapshots apart would add a tenth to the wait.


if __name__ == "__main__":
    main()
