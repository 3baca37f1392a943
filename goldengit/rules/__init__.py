"""The rules: functions from snapshots to findings, one file per family. No I/O."""
