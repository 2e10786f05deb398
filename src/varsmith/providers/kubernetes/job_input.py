"""Everything of the user's that a Job needs: its values, module, scripts and environment, as one Secret's data."""

from __future__ import annotations

import posixpath
import shlex
from collections.abc import Mapping, Sequence
from urllib.parse import urlsplit

from varsmith.core.sources.objects import Objects
from varsmith.core.targets.delivery import Delivery
from varsmith.core.targets.target import TargetTools
from varsmith.core.tasks.given_backend import BLOCK_FILE, backend_block
from varsmith.core.tasks.listing import Goal, Places, Task
from varsmith.core.tasks.states import refuse_unplaced_state
from varsmith.core.versions.keys import Keyring
from varsmith.language.formats.generated import write_var_file
from varsmith.language.formats.json import write_json
from varsmith.language.problems import failure
from varsmith.language.tuples import NamedTuple
from varsmith.model.manifest.schema import GitModule
from varsmith.model.module.model import Checkout, Module
from varsmith.providers.common.git_login import CREDENTIAL_HELPER
from varsmith.providers.kubernetes.client import MAX_SECRET_BYTES
from varsmith.providers.kubernetes.job_publishing import (
    printing_commands,
    publishes,
    publishing_commands,
    publishing_module,
)
from varsmith.providers.kubernetes.job_states import BACKEND_FILE, StateAddress
from varsmith.providers.kubernetes.plan_counts import counting_commands
from varsmith.providers.kubernetes.schema import JobSpec

INPUT_FOLDER, WORK_FOLDER = "/varsmith/input", "/varsmith/work"
_MAX_ENVIRONMENT_ENTRY = 2**17 - 1  # Linux's, for NAME=value


class Step(NamedTuple):
    """A task, as its container runs it."""

    name: str
    launcher: str  # the path of a shell script
    env_keys: Mapping[str, str]  # by environment variable, the key that holds its text


class JobInput(NamedTuple):
    data: Mapping[str, bytes]
    paths: Mapping[str, str]  # of the keys that are mounted as files
    steps: Sequence[Step]

    def digest(self, keyring: Keyring) -> str:
        return keyring.digest(*(f"{key} {content.hex()}" for key, content in self.data.items()))


class JobInputBuilder:
    """Builds one input."""

    def __init__(self, spec: JobSpec, delivery: Delivery, tools: TargetTools, objects: Objects) -> None:
        self._spec, self._delivery, self._tools, self._objects = spec, delivery, tools, objects
        self._data: dict[str, bytes] = {}
        self._paths: dict[str, str] = {}
        self._env_keys: dict[str, str] = {}  # by text, so that tasks share one

    def build(self, goal: Goal, address: StateAddress, namespace: str, state_name: str) -> JobInput:
        """A module with no backend keeps its state in a Secret of `namespace`, named for `state_name`."""
        module, places = self._module(), self._places(address)
        enter = "cd " + shlex.quote(f"{WORK_FOLDER}/module/{module.path_in_checkout}")
        setup = [f"mkdir -p {WORK_FOLDER}/module", f"cd {WORK_FOLDER}/module", *self._bring(module), enter]
        if module.backend is None:
            settings = {"secret_suffix": state_name, "namespace": namespace, "in_cluster_config": True}
            path = self._mount("backend.tf.json", write_json({"terraform": {"backend": {"kubernetes": settings}}}))
            setup.append(f"cp {path} {BLOCK_FILE}")
        elif module.backend.is_given:
            setup.append(f"cp {self._mount('backend.tf.json', backend_block(module.backend))} {BLOCK_FILE}")
        tasks = self._tools.tasks.list(goal, self._delivery.evaluation, places, {}, self._spec.engine)
        launchers = [self._launcher(goal, task, places, setup if task.stage == "setup" else [enter]) for task in tasks]
        steps = [
            Step(task.name, launcher, self._environment(task)) for task, launcher in zip(tasks, launchers, strict=True)
        ]
        if goal is Goal.APPLY and publishes(self._spec, module):
            applying = next(step for step in steps if step.name == "apply")
            steps += self._publishing_steps(enter, applying.env_keys, namespace)
        if sum(map(len, self._data.values())) > MAX_SECRET_BYTES:
            message = "the Job's values, scripts and module are larger than a Secret's 1 MiB"
            raise failure("limit", message, self._spec.at())
        return JobInput(self._data, self._paths, steps)

    def _publishing_steps(self, enter: str, env_keys: Mapping[str, str], namespace: str) -> list[Step]:
        folder = f"{WORK_FOLDER}/outputs"
        module_file = self._mount("publish.tf.json", publishing_module(namespace, self._delivery.stack.owner))
        printing = self._mount_launcher("outputs", [enter, *printing_commands(self._spec, folder)])
        publishing = self._mount_launcher("publish", publishing_commands(self._spec, folder, module_file))
        return [Step("outputs", printing, env_keys), Step("publish", publishing, {})]

    def _module(self) -> Module:
        module = self._delivery.evaluation.module
        refuse_unplaced_state(self._delivery.evaluation)
        if module is None or (module.backend and (module.backend.remote or module.backend.kind == "local")):
            hint = "A local backend's state would end with the pod, and a remote one is served by a workspace target."
            raise failure("manifest", "a job target needs a module whose state outlives a pod", self._spec.at(), hint)
        return module

    def _places(self, address: StateAddress) -> Places:
        values = {name: item.value for name, item in self._delivery.content.values.items()}
        return Places(
            self._mount("values.tfvars.json", write_var_file(values, as_json=True)),
            f"{WORK_FOLDER}/plan.tfplan",
            f"{WORK_FOLDER}/data",
            self._mount(BACKEND_FILE, address.backend_config) if address.backend_config else None,
            address.workspace,
        )

    def _mount(self, path: str, content: str | bytes) -> str:
        """Returns where the Job will find the file."""
        key = f"file-{len(self._paths)}"
        self._paths[key] = path
        self._data[key] = content.encode() if isinstance(content, str) else content
        return f"{INPUT_FOLDER}/{path}"

    def _environment(self, task: Task) -> dict[str, str]:
        keys = {}
        for name, text in task.env.items():
            if len(f"{name}={text}".encode()) > _MAX_ENVIRONMENT_ENTRY:
                message = f"{name} is larger than the 128 KiB that an environment takes"
                hint = "Give the value in `vars` or `varsFrom`, which reach the Job as a file."
                raise failure("limit", message, self._spec.at(), hint)
            keys[name] = self._env_keys.setdefault(text, f"env-{len(self._env_keys)}")
            self._data[keys[name]] = text.encode()
        return keys

    def _bring(self, module: Module) -> list[str]:
        """The commands that put the module in the working folder."""
        reference = self._delivery.stack.spec.module
        if module.checkout and reference and reference.git:
            return self._fetch(reference.git, module.checkout)
        if outside := next((each for each in module.children if posixpath.normpath(each).startswith("..")), None):
            message = f"the module calls {outside}, and a Job gets only the module's own folder"
            raise failure("manifest", message, self._spec.at(), "With module.git, it gets the whole repository.")
        for file in self._tools.contents.files_of(module):
            self._mount(f"module/{file.name}", file.content)
        return [f"cp -RL {INPUT_FOLDER}/module/. .", "chmod -R u+w ."]

    def _fetch(self, spec: GitModule, checkout: Checkout) -> list[str]:
        login: Mapping[str, str] = {}
        if spec.secret_ref:
            login = self._objects.texts("Secret", spec.secret_ref.name, self._delivery.stack.namespace, spec.at())
        lines, git = [], ["git"]
        if "password" in login:
            for name in ("username", "password"):
                path = self._mount(f"git/{name}", login.get(name, "git").strip())
                lines.append(f'export VARSMITH_GIT_{name.upper()}="$(cat {path})"')
            # Only this host gets the password, wherever it redirects to.
            url = urlsplit(checkout.url)
            git += ["-c", f"credential.{url.scheme}://{url.netloc.rpartition('@')[2]}.helper={CREDENTIAL_HELPER}"]
        if "identity" in login:
            identity = self._mount("git/identity", _ssh_file(login["identity"]))
            hosts = self._mount("git/known_hosts", _ssh_file(login.get("known_hosts", "")))
            # ssh refuses a key that a group can read.
            lines += [f"cp {identity} /tmp/identity", "chmod 600 /tmp/identity"]
            options = f"-i /tmp/identity -o IdentitiesOnly=yes -o BatchMode=yes -o UserKnownHostsFile={hosts}"
            git += ["-c", f"core.sshCommand=ssh {options}"]
        fetch = [*git, "fetch", "--quiet", "--depth=1", "--", checkout.url, checkout.commit]
        return [*lines, "git init --quiet", shlex.join(fetch), "git checkout --quiet FETCH_HEAD"]

    def _launcher(self, goal: Goal, task: Task, places: Places, preamble: list[str]) -> str:
        engine = self._spec.engine
        commands = [shlex.join([engine, *arguments]) for arguments in task.commands]
        if task.script is not None:
            commands = [self._mount(f"{task.name}.script", task.script)]
        elif task.stage == "apply":  # a script may have taken the plan's place, and saved none
            commands.insert(0, f"[ -f {places.plan_file} ] || {engine} plan -input=false")
        if goal is Goal.PLAN and task.stage == "plan":
            commands[-1:] = counting_commands(commands[-1], engine, places.plan_file)
        elif commands:  # the last one takes the shell's place, so that it gets the pod's signals
            commands[-1] = f"exec {commands[-1]}"
        return self._mount_launcher(task.name, [*preamble, *commands])

    def _mount_launcher(self, name: str, commands: Sequence[str]) -> str:
        return self._mount(f"{name}.sh", "\n".join(["set -e", *commands, ""]))


def _ssh_file(text: str) -> str:
    return text.strip().replace("\r\n", "\n") + "\n"
