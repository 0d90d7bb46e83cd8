"""The ST-LSTM, its fast CPU path, the recogniser and the shipped models."""
