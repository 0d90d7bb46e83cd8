"""One module per family of layouts. `kinact_core.recordings` chooses among them."""
