"""goldengit beside its peers. `python3 dev.py bench` runs them all."""
