"""The two HTML pages. Each is one file that asks the network for nothing."""
