"""A small support bot in two versions, for `goldengit demo`. It uses rules in place of a model."""
