"""A stack's task list as a Job, and the Secret that holds everything of the user's that the Job needs."""

from __future__ import annotations

import base64
import posixpath
import shlex
from urllib.parse import urlsplit

from varsmith.core.sources.modules import git_credentials
from varsmith.core.stacks.contents import files_of
from varsmith.core.targets.target import Delivery
from varsmith.core.tasks.listing import Goal, Places, Task, list_tasks
from varsmith.language.formats.generated import write_var_file
from varsmith.language.formats.json import write_json
from varsmith.language.problems import failure
from varsmith.model.manifest.targets import JobTarget
from varsmith.model.module.model import Module
from varsmith.providers.git.fetching import CREDENTIAL_HELPER
from varsmith.providers.kubernetes.client import MAX_SECRET_BYTES, OWN_SECRET_TYPE, Json
from varsmith.providers.kubernetes.job_states import BACKEND_FILE, StateAddress

_INPUT, _WORK = "/varsmith/input", "/varsmith/work"
_NOBODY = 65534  # ssh needs a user that the image's /etc/passwd knows
_MAX_ENVIRONMENT_ENTRY = 2**17 - 1  # Linux's, for NAME=value
_KEPT_SECONDS = 7 * 24 * 3600
_GRACE_SECONDS = 300  # for the engine to save its state and release its lock
# An autoscaler that moved the pod would cut an apply short.
_STAY = {"cluster-autoscaler.kubernetes.io/safe-to-evict": "false", "karpenter.sh/do-not-disrupt": "true"}
_CONTAINER_SECURITY = {
    "allowPrivilegeEscalation": False,
    "readOnlyRootFilesystem": True,
    "capabilities": {"drop": ["ALL"]},
}
_POD_SECURITY = {
    "runAsNonRoot": True,
    "runAsUser": _NOBODY,
    "runAsGroup": _NOBODY,
    "fsGroup": _NOBODY,
    "seccompProfile": {"type": "RuntimeDefault"},
}


class JobManifest:
    """No value, script or path of the user's enters the Job itself, where Kubernetes would expand $(NAME) in it."""

    def __init__(
        self, goal: Goal, spec: JobTarget, delivery: Delivery, namespace: str, state_name: str, address: StateAddress
    ) -> None:
        module = delivery.evaluation.module
        if module is None or (module.backend and (module.backend.remote or module.backend.kind == "local")):
            hint = "A local backend's state would end with the pod, and a remote one is served by a workspace target."
            raise failure("manifest", "a job target needs a module whose state outlives a pod", spec.at(), hint)
        self.spec, self.delivery = spec, delivery
        self.data: dict[str, bytes] = {}
        self.paths: dict[str, str] = {}  # the keys that are mounted as files
        self.keys: dict[str, str] = {}  # by text, the keys that hold the environment
        values = {name: item.value for name, item in delivery.content.values.items()}
        places = Places(
            self.mount("values.tfvars.json", write_var_file(values, as_json=True)),
            f"{_WORK}/plan.tfplan",
            f"{_WORK}/data",
            self.mount(BACKEND_FILE, address.backend_config) if address.backend_config else None,
            address.workspace,
        )
        self.enter = f"cd {shlex.quote(f'{_WORK}/module/{module.path_in_checkout}')}"
        self.setup = [*self._fetch(module), self.enter]
        if module.backend is None:
            settings = {"secret_suffix": state_name, "namespace": namespace, "in_cluster_config": True}
            path = self.mount("backend.tf.json", write_json({"terraform": {"backend": {"kubernetes": settings}}}))
            self.setup.append(f"cp {path} varsmith_backend.tf.json")
        self.tasks = list_tasks(goal, delivery.evaluation, delivery.session, places, {}, spec.engine)
        self.launchers = {task.name: self.mount(f"{task.name}.sh", self._launcher(task, places)) for task in self.tasks}
        for name, text in (entry for task in self.tasks for entry in task.env.items()):
            if len(f"{name}={text}".encode()) > _MAX_ENVIRONMENT_ENTRY:
                hint = "Give the value in `vars` or `varsFrom`, which reach the Job as a file."
                raise failure("limit", f"{name} is larger than the 128 KiB that an environment takes", spec.at(), hint)
            self.data[self.keys.setdefault(text, f"env-{len(self.keys)}")] = text.encode()
        if sum(map(len, self.data.values())) > MAX_SECRET_BYTES:
            raise failure("limit", "the Job's values, scripts and module are larger than a Secret's 1 MiB", spec.at())

    @property
    def digest(self) -> str:
        return self.delivery.session.keyring.digest(*(f"{key} {data.hex()}" for key, data in self.data.items()))

    def mount(self, path: str, content: str | bytes) -> str:
        key = f"file-{len(self.paths)}"
        self.paths[key], self.data[key] = path, content.encode() if isinstance(content, str) else content
        return f"{_INPUT}/{path}"

    def _fetch(self, module: Module) -> list[str]:
        lines = [f"mkdir -p {_WORK}/module", f"cd {_WORK}/module"]
        reference = self.delivery.stack.spec.module
        if not (module.checkout and reference and reference.git):
            if outside := next((each for each in module.children if posixpath.normpath(each).startswith("..")), None):
                message = f"the module calls {outside}, and a Job gets only the module's own folder"
                raise failure("manifest", message, self.spec.at(), "With module.git, it gets the whole repository.")
            for file in files_of(module, self.delivery.session):
                self.mount(f"module/{file.name}", file.content)
            return [*lines, f"cp -RL {_INPUT}/module/. .", "chmod -R u+w ."]
        credentials = git_credentials(reference.git, self.delivery.session, self.delivery.stack.namespace)
        git, url = ["git"], urlsplit(module.checkout.url)
        if "password" in credentials:
            for name in ("username", "password"):
                path = self.mount(f"git/{name}", credentials.get(name, "git").strip())
                lines.append(f'export VARSMITH_GIT_{name.upper()}="$(cat {path})"')
            # For this host alone, wherever it redirects.
            git += ["-c", f"credential.{url.scheme}://{url.netloc.rpartition('@')[2]}.helper={CREDENTIAL_HELPER}"]
        if "identity" in credentials:
            identity, hosts = (
                self.mount(f"git/{name}", credentials.get(name, "").strip().replace("\r\n", "\n") + "\n")
                for name in ("identity", "known_hosts")
            )
            lines += [
                f"cp {identity} /tmp/identity",
                "chmod 600 /tmp/identity",
            ]  # ssh refuses a key that a group can read
            options = f"-i /tmp/identity -o IdentitiesOnly=yes -o BatchMode=yes -o UserKnownHostsFile={hosts}"
            git += ["-c", f"core.sshCommand=ssh {options}"]
        fetch = [*git, "fetch", "--quiet", "--depth=1", "--", module.checkout.url, module.checkout.commit]
        return [*lines, "git init --quiet", shlex.join(fetch), "git checkout --quiet FETCH_HEAD"]

    def _launcher(self, task: Task, places: Places) -> str:
        commands = [shlex.join([self.spec.engine, *arguments]) for arguments in task.commands]
        if task.script is not None:
            commands = [self.mount(f"{task.name}.script", task.script)]
        elif task.stage == "apply":  # a script may have taken the plan's place, and saved none
            commands.insert(0, f"[ -f {places.plan_file} ] || {self.spec.engine} plan -input=false")
        # The last command takes the shell's place, so that it gets the pod's signals.
        steps = [*commands[:-1], *(f"exec {command}" for command in commands[-1:])]
        return "\n".join(["set -e", *(self.setup if task.stage == "setup" else [self.enter]), *steps, ""])

    def secret(self, metadata: Json) -> Json:
        data = {key: base64.b64encode(content).decode() for key, content in self.data.items()}
        return {"metadata": metadata, "type": f"{OWN_SECRET_TYPE}job", "immutable": True, "data": data}

    def job(self, metadata: Json, secret: str) -> Json:
        containers = [self._container(task, secret) for task in self.tasks]
        items = [{"key": key, "path": path} for key, path in self.paths.items()]
        pod = (
            {
                "restartPolicy": "Never",
                "enableServiceLinks": False,  # a Service named "vault" would otherwise set VAULT_PORT in every task
                "terminationGracePeriodSeconds": _GRACE_SECONDS,
                "securityContext": _POD_SECURITY,
                "initContainers": containers[:-1],
                "containers": containers[-1:],
                "volumes": [
                    {"name": "input", "secret": {"secretName": secret, "items": items, "defaultMode": 0o550}},
                    {"name": "work", "emptyDir": {}},
                    {"name": "tmp", "emptyDir": {}},
                ],
            }
            | ({"serviceAccountName": self.spec.service_account_name} if self.spec.service_account_name else {})
        )
        return {
            "metadata": metadata,
            "spec": {
                "backoffLimit": 0,
                # With this rule the Job's status names the container that failed, so nobody has to read its pod.
                "podFailurePolicy": {
                    "rules": [{"action": "FailJob", "onExitCodes": {"operator": "NotIn", "values": [0]}}]
                },
                "activeDeadlineSeconds": self.spec.timeout,
                "ttlSecondsAfterFinished": _KEPT_SECONDS,
                "template": {"metadata": {"labels": metadata["labels"], "annotations": _STAY}, "spec": pod},
            },
        }

    def _container(self, task: Task, secret: str) -> Json:
        fixed = {"HOME": _WORK, "VARSMITH_ENGINE": self.spec.engine}
        env: list[Json] = [{"name": name, "value": text} for name, text in fixed.items() if name not in task.env]
        env += [
            {"name": name, "valueFrom": {"secretKeyRef": {"name": secret, "key": self.keys[text]}}}
            for name, text in task.env.items()
        ]
        return {
            "name": task.name,
            "image": self.spec.image,
            "command": ["/bin/sh", self.launchers[task.name]],
            "env": env,
            "securityContext": _CONTAINER_SECURITY,
            "volumeMounts": [
                {"name": "input", "mountPath": _INPUT, "readOnly": True},
                {"name": "work", "mountPath": _WORK},
                {"name": "tmp", "mountPath": "/tmp"},
            ],
        }
