"""Results as files: a summary to read, and tables to analyse."""
