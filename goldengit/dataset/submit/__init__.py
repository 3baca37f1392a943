"""Sending changed items to a branch, for people who share a work tree and do not use git."""
