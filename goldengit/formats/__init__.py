"""Tables, and the dataset and result files of other tools."""
