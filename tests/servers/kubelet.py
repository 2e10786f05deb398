"""A stand-in for the kubelet: runs a Job's pod as local processes, each in a mount namespace of its own.

Every image is taken to be the host's /usr, read-only, with `tofu` as its entry point. The network is the host's.
Users and groups are only numbers: whatever `runAsUser` and `fsGroup` say, a container owns its volumes' files.
"""

import base64
import re
import subprocess
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from tests.servers.programs import require, wait_until

IMAGE = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache", "/etc/passwd")
PATH = "/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


@dataclass
class Container:
    name: str
    exit_code: int
    output: str  # both streams, as `kubectl logs` shows them


def run_job(cluster, namespace, job_name, folder, timeout=120):
    """Run the Job's next pod up to its first failing container, and report the result in the pod's status."""

    def pending():
        pods = cluster.list("v1", "Pod", namespace, f"batch.kubernetes.io/job-name={job_name}")
        waiting = (each for each in pods if each["status"]["phase"] == "Pending")
        return next((each for each in waiting if "deletionTimestamp" not in each["metadata"]), None)

    pod = _Pod(cluster, wait_until(pending, f"a pod of Job {job_name} (does its ServiceAccount exist?)"), folder)
    results, status = [], {"phase": "Succeeded", "startTime": _now()}
    for group, key in (("initContainers", "initContainerStatuses"), ("containers", "containerStatuses")):
        for container in pod.spec.get(group, []):
            state = {"waiting": {"reason": "PodInitializing"}}
            if status["phase"] == "Succeeded":
                result, terminated = pod.run(container, timeout)
                results.append(result)
                state, status["phase"] = {"terminated": terminated}, "Failed" if result.exit_code else "Succeeded"
            entry = {"name": container["name"], "image": container["image"], "imageID": "", "state": state}
            status.setdefault(key, []).append(entry | {"ready": False, "restartCount": 0})
    cluster.patch("v1", "Pod", pod.name, namespace, {"status": status}, subresource="status")
    return results


def expand(text, environment):
    """Kubernetes' own expansion: `$$` is `$`, and a `$(NAME)` that is not defined stays as written."""
    return re.sub(r"\$\$|\$\(([^)]*)\)", lambda m: "$" if m[1] is None else environment.get(m[1], m[0]), text)


def _now():
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class _Pod:
    def __init__(self, cluster, pod, folder):
        self.cluster, self.pod, self.spec = cluster, pod, pod["spec"]
        self.name, self.namespace = pod["metadata"]["name"], pod["metadata"]["namespace"]
        self.folder = Path(folder).resolve() / self.name
        self.folder.mkdir(parents=True)
        self.volumes = {volume["name"]: self.make_volume(volume) for volume in self.spec.get("volumes", [])}

    def run(self, container, timeout):
        security = self.spec.get("securityContext", {}) | container.get("securityContext", {})
        defined = self.environment(container)
        home = "/" if security.get("runAsUser") else "/root"
        command = [expand(each, defined) for each in container.get("command", ["tofu"]) + container.get("args", [])]
        message_file = self.folder / f"{container['name']}.termination-log"
        message_file.touch()
        started = _now()
        process = subprocess.run(
            [*self.sandbox(container, security, message_file), "--", *command],
            env={"PATH": PATH, "HOME": home, "HOSTNAME": self.name} | defined,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=timeout,
        )
        code, output = process.returncode, process.stdout.decode(errors="replace")
        if code and output.startswith("bwrap: ") and not output.startswith("bwrap: execvp"):
            raise RuntimeError(f"container {container['name']} could not be set up: {output}")
        message = message_file.read_bytes()[-4096:].decode(errors="replace")
        if code and not message and container.get("terminationMessagePolicy") == "FallbackToLogsOnError":
            message = "".join(output.splitlines(keepends=True)[-80:])[-2048:]
        terminated = {"exitCode": code, "reason": "Error" if code else "Completed", "message": message}
        return Container(container["name"], code, output), terminated | {"startedAt": started, "finishedAt": _now()}

    def sandbox(self, container, security, message_file):
        directory = container.get("workingDir", "/")
        command = [require("bwrap"), "--unshare-user", "--unshare-pid", "--die-with-parent", "--cap-drop", "ALL"]
        command += ["--uid", security.get("runAsUser", 0), "--gid", security.get("runAsGroup", 0)]
        for path in IMAGE:
            command += ["--ro-bind-try", path, path]
        command += ["--tmpfs", "/usr/local", "--ro-bind", require("tofu"), "/usr/local/bin/tofu"]
        command += ["--proc", "/proc", "--dev", "/dev", "--dir", "/tmp", "--dir", "/root"]
        command += ["--bind", message_file, container["terminationMessagePath"]]
        for mount in sorted(container.get("volumeMounts", []), key=lambda each: Path(each["mountPath"]).parts):
            source, writable = self.volumes[mount["name"]]
            source /= mount.get("subPath", "")
            if not source.exists():
                source.mkdir(parents=True)
            command += ["--bind" if writable and not mount.get("readOnly") else "--ro-bind", source, mount["mountPath"]]
        command += ["--dir", directory, "--chdir", directory]
        if security.get("readOnlyRootFilesystem"):
            command += ["--remount-ro", "/usr/local", "--remount-ro", "/"]
        return map(str, command)

    def environment(self, container):
        defined = {"KUBERNETES_SERVICE_HOST": "127.0.0.1", "KUBERNETES_SERVICE_PORT": str(self.cluster.port)}
        for source in container.get("envFrom", []):
            kind, reference = _choose(source, secretRef="Secret", configMapRef="ConfigMap")
            data = self.read(kind, reference)
            defined |= {source.get("prefix", "") + key: value.decode() for key, value in data.items()}
        for entry in container.get("env", []):
            source = entry.get("valueFrom")
            if not source:
                defined[entry["name"]] = expand(entry.get("value", ""), defined)
            elif "fieldRef" in source:
                defined[entry["name"]] = self.field(source["fieldRef"])
            else:
                kind, reference = _choose(source, secretKeyRef="Secret", configMapKeyRef="ConfigMap")
                for value in self.read(kind, reference, [reference["key"]]).values():
                    defined[entry["name"]] = value.decode()
        return defined

    def field(self, reference):
        value = self.pod
        for quoted, plain in re.findall(r"\['(.*)'\]|(\w+)", reference["fieldPath"]):
            value = value.get(quoted or plain, {})
        return value or ""

    def read(self, kind, reference, keys=None, binary=False):
        """Data by key. What is missing raises, where a real pod would wait for it for ever."""
        name = reference.get("name") or reference["secretName"]
        if (kind, name) == ("ConfigMap", "kube-root-ca.crt"):  # the controller that publishes it is not running
            return {"ca.crt": self.cluster.ca_file.read_bytes()}
        found = self.cluster.get("v1", kind, name, self.namespace) or {}
        decode = base64.b64decode if kind == "Secret" else str.encode
        data = {key: decode(value) for key, value in found.get("data", {}).items()}
        if binary:
            data |= {key: base64.b64decode(value) for key, value in found.get("binaryData", {}).items()}
        missing = [key for key in keys or [] if key not in data]
        if (missing or not found) and not reference.get("optional"):
            raise LookupError(f"pod {self.name} needs {kind} {name}" + (f", keys {missing}" if found else ""))
        return {key: value for key, value in data.items() if not keys or key in keys}

    def make_volume(self, volume):
        """Its folder, and whether a container may write there."""
        root = self.folder / "volumes" / volume["name"]
        root.mkdir(parents=True)
        if "emptyDir" in volume:
            return root, True
        kind, settings = _choose(volume, **{each: each for each in ("secret", "configMap", "downwardAPI", "projected")})
        # As under a real kubelet, the visible names are links into a hidden folder, which trips a careless `cp`.
        (root / "..current").mkdir()
        (root / "..data").symlink_to("..current")
        for source in settings["sources"] if kind == "projected" else [volume]:
            for item, content in self.files(source):
                path, top = root / "..current" / item["path"], Path(item["path"]).parts[0]
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
                path.chmod(item.get("mode", settings["defaultMode"]))
                if not (root / top).is_symlink():
                    (root / top).symlink_to(f"..data/{top}")
        return root, False

    def files(self, source):
        # The API server adds the ServiceAccount's projected volume itself, unless the pod opts out.
        if token := source.get("serviceAccountToken"):
            return [(token, self.cluster.token_for(self.namespace, self.spec["serviceAccountName"]).encode())]
        if downward := source.get("downwardAPI"):
            return [(item, self.field(item["fieldRef"]).encode()) for item in downward["items"]]
        kind, reference = _choose(source, secret="Secret", configMap="ConfigMap")
        items = reference.get("items", [])
        data = self.read(kind, reference, [item["key"] for item in items], binary=True)
        items = items or [{"key": key, "path": key} for key in data]
        return [(item, data[item["key"]]) for item in items if item["key"] in data]


def _choose(source, **kinds):
    for key, kind in kinds.items():
        if key in source:
            return kind, source[key]
    raise NotImplementedError(f"the stand-in kubelet does not support {source}")
