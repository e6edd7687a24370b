"""A real Kubernetes API server on loopback. It validates and stores objects; nothing runs them."""

import contextlib
import json
import secrets
import ssl

import httpx2
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.harness.programs import conda
from tests.harness.servers import Server, free_port, wait_until

CUSTOM_KINDS = {
    "HTTPRoute": "gateway.networking.k8s.io",
    "ServiceMonitor": "monitoring.coreos.com",
    "PrometheusRule": "monitoring.coreos.com",
}


@contextlib.contextmanager
def cluster(folder):
    """Yields a client of the API, and writes `folder / "kubeconfig"`."""
    token = secrets.token_hex()
    with etcd() as storage, api_server(folder, storage, token) as server:
        url, certificate = f"https://127.0.0.1:{server.port}", folder / "apiserver.crt"
        kubeconfig = {
            "clusters": [{"name": "test", "cluster": {"server": url, "certificate-authority": str(certificate)}}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        (folder / "kubeconfig").write_text(json.dumps(kubeconfig))
        trust = ssl.create_default_context(cafile=certificate)
        headers = {"Authorization": f"Bearer {token}"}
        try:
            with httpx2.Client(base_url=url, verify=trust, headers=headers, timeout=60) as api:
                wait_until(lambda: api.get("/readyz").is_success, "kube-apiserver")
                for kind, group in CUSTOM_KINDS.items():
                    declare(api, kind, group)
                yield api
        finally:
            server.kill()  # A graceful stop takes many seconds, and there is nothing to keep.


def etcd():
    port = free_port()
    clients, peers = f"http://127.0.0.1:{port}", f"http://127.0.0.1:{free_port()}"
    flags = [f"--listen-client-urls={clients}", f"--advertise-client-urls={clients}", f"--listen-peer-urls={peers}"]
    flags += [f"--initial-advertise-peer-urls={peers}", f"--initial-cluster=default={peers}"]
    return Server([conda("etcd", "etcd"), *flags], port)


def api_server(folder, storage, token):
    (folder / "tokens").write_text(f"{token},admin,admin,system:masters")
    signing_key = ec.generate_private_key(ec.SECP256R1()).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
    )
    (folder / "key").write_bytes(signing_key)
    port = free_port()
    flags = {
        "etcd-servers": storage.url,
        "bind-address": "127.0.0.1",
        "advertise-address": "127.0.0.1",
        "secure-port": port,
        "endpoint-reconciler-type": "none",
        "token-auth-file": folder / "tokens",
        "cert-dir": folder,
        "service-account-issuer": "https://example.com",
        "service-account-key-file": folder / "key",
        "service-account-signing-key-file": folder / "key",
    }
    program = conda("kubernetes-server", "kube-apiserver")
    return Server([program, *(f"--{name}={value}" for name, value in flags.items())], port)


def declare(api, kind, group):
    """Makes a kind of another project known. Its fields are not checked."""
    plural = f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    definition = {
        "metadata": {"name": f"{plural}.{group}", "annotations": {"api-approved.kubernetes.io": "unapproved, a test"}},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        },
    }
    api.post("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", json=definition).raise_for_status()
    wait_until(lambda: api.get(f"/apis/{group}/v1/{plural}").is_success, kind)
