"""`kinact studio`: a data folder that is recorded into, labelled and trained on from a page."""
