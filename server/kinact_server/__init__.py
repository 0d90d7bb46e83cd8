"""The inference server: WebSocket streams and REST."""
