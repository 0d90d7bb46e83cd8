"""The images' health check: whether the server in this container is ready."""

import os
import sys

import httpx

scheme = "https" if os.environ.get("KINACT_TLS_CERT") else "http"
url = f"{scheme}://127.0.0.1:{os.environ.get('KINACT_PORT') or 8000}/readyz"
# The certificate is for the server's public name, and this request carries no secret.
sys.exit(httpx.get(url, verify=False, trust_env=False, timeout=3).status_code != 200)
