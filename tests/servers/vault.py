"""A real Vault in development mode on loopback, with KV v2 mounted at `secret`."""

import secrets
from pathlib import Path

import httpx2

from tests.servers.http import make_certificates
from tests.servers.programs import Process, free_port, require


class Vault:
    def __init__(self, folder, *, tls=False):
        self.folder, self.tls = Path(folder).resolve(), tls

    def __enter__(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        address, self.token = f"127.0.0.1:{free_port()}", secrets.token_hex(16)
        self.url = f"http://{address}"
        config = self.folder / "vault.hcl"
        # Clustering would also take the next port, which may be in use.
        config.write_text("disable_clustering = true\n" + (self._tls_listener() if self.tls else ""))
        command = [require("vault"), "server", "-dev", "-dev-no-store-token", f"-dev-listen-address={address}"]
        self.http = httpx2.Client(base_url=f"{self.url}/v1", headers={"X-Vault-Token": self.token}, trust_env=False)
        self._process = Process(
            [*command, f"-config={config}"],
            self.folder / "vault.log",
            lambda: self.http.get("secret/config").is_success,  # the mount is the last thing to come up
            tolerate=httpx2.TransportError,
            env={"HOME": str(self.folder), "VAULT_DEV_ROOT_TOKEN_ID": self.token},
        )
        return self

    def __exit__(self, *_):
        self.http.close()
        self._process.stop()

    def _tls_listener(self):
        """A second address, `tls_url`, whose certificate is signed by `ca_file`."""
        self.ca_file, certificate, key = make_certificates(self.folder)
        address = f"127.0.0.1:{free_port()}"
        self.tls_url = f"https://{address}"
        return (
            f'listener "tcp" {{\naddress = "{address}"\ntls_cert_file = "{certificate}"\ntls_key_file = "{key}"\n}}\n'
        )

    def put(self, path, data, mount="secret"):
        """Write a new version of a secret, and return its number."""
        return self._post(f"{mount}/data/{path}", {"data": data}).json()["data"]["version"]

    def delete(self, path, mount="secret"):
        """Delete the latest version, as `vault kv delete` does; its metadata stays."""
        self.http.delete(f"{mount}/data/{path}").raise_for_status()

    def token_for(self, *paths, mount="secret", version=2):
        """A token whose policy lets it read these secrets and no others; a path may end in `*`."""
        name = f"read-{secrets.token_hex(4)}"
        folder = f"{mount}/data" if version == 2 else mount
        rules = [f'path "{folder}/{path}" {{ capabilities = ["read"] }}' for path in paths]
        self._post(f"sys/policies/acl/{name}", {"policy": "\n".join(["# read only", *rules])})
        return self._post("auth/token/create", {"policies": [name]}).json()["auth"]["client_token"]

    def seal(self):
        """From now on, every read answers 503."""
        self._post("sys/seal", {})

    def _post(self, path, body):
        return self.http.post(path, json=body).raise_for_status()
