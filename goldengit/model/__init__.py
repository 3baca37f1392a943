"""Items, settings, snapshots, releases and runs, as values. No I/O."""
