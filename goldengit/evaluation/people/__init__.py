"""People grade outputs, and whatever else graded them is measured against that."""
