"""The leak scanner. `rule` says which items meet which files, and `scanner` finds the copies."""
