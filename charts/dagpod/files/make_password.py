"""Puts a random password in the database's Secret, unless it has one. The operator's init container runs this.

Helm never knows the password, so the chart renders the same every time. Standard library only, because this
delays each start of the operator.
"""

import json
import os
import secrets
import ssl
from http import HTTPStatus
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import HTTPSHandler, ProxyHandler, Request, build_opener

ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
host, port = os.environ["KUBERNETES_SERVICE_HOST"], os.environ["KUBERNETES_SERVICE_PORT"]
address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
url = f"https://{address}/api/v1/namespaces/{(ACCOUNT / 'namespace').read_text()}/secrets/dagpod-postgres"
headers = {"Authorization": f"Bearer {(ACCOUNT / 'token').read_text()}", "Content-Type": "application/merge-patch+json"}
tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
tls.load_verify_locations(ACCOUNT / "ca.crt")
api = build_opener(ProxyHandler({}), HTTPSHandler(context=tls))

while "password" not in (secret := json.load(api.open(Request(url, headers=headers), timeout=60))).get("data", {}):
    # With the version in the patch, only one of several replicas gets its password in.
    version = {"resourceVersion": secret["metadata"]["resourceVersion"]}
    patch = json.dumps({"metadata": version, "stringData": {"password": secrets.token_hex(24)}})
    try:
        api.open(Request(url, patch.encode(), headers, method="PATCH"), timeout=60)
    except HTTPError as error:
        if error.code != HTTPStatus.CONFLICT:
            raise
