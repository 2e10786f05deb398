"""Reading a stack's state wherever it is kept, with no `init` by hand."""

from __future__ import annotations

import subprocess
from collections.abc import Callable, Mapping, Sequence

from varsmith.core.ports.access import Access
from varsmith.core.ports.clock import Clock
from varsmith.core.ports.programs import run_program
from varsmith.core.sources.engine_outputs import engine_fault
from varsmith.core.sources.modules import Modules
from varsmith.core.sources.state import NO_STATE, RemoteOutputs, StackState, read_state
from varsmith.core.stacks.evaluation import Evaluation, Request
from varsmith.core.stacks.evaluator import StackEvaluator
from varsmith.core.tasks.arguments import value_commands, with_flag
from varsmith.core.tasks.backend_values import Unevaluated, backend_variables
from varsmith.core.tasks.handover import backend_settings, handover
from varsmith.core.tasks.inits import LOCK_FILE, Inits, Stamp, forget_init
from varsmith.core.tasks.listing import TaskLister
from varsmith.core.tasks.sites import Site, Sites, prepare_site
from varsmith.core.tasks.states import backend_kind, local_state_file, refuse_unplaced_state
from varsmith.language.formats.json import write_json
from varsmith.language.problems import VarsmithError, errors_in, failure
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import Value
from varsmith.model.files.port import Files
from varsmith.model.files.reading import file_failure
from varsmith.model.manifest.project import Stack
from varsmith.model.module.dependencies import early_variables
from varsmith.model.module.engine import Engine
from varsmith.model.module.model import Module

_TIMEOUT = 600  # an init may download providers
_DATA_FOLDER = "reader"  # beside the stack's own, which a run may be using
_NOT_INHERITED = ("TF_DATA_DIR", "TF_WORKSPACE", "TF_CLI_ARGS", "TF_LOG")


class StateReader(NamedTuple):
    files: Files
    access: Access
    clock: Clock
    engine: Engine
    modules: Modules
    remote: RemoteOutputs
    evaluator: StackEvaluator
    lister: TaskLister
    sites: Sites
    inits: Inits
    ran_here_last: Callable[[Stack], bool]  # by the store, a `run` is newer than any delivery

    def read(self, stack: Stack) -> StackState:
        module = self.modules.of_stack(stack)
        if module:
            stack = self.lister.gatherer.neighbours.settled(stack, module)
        runner = next((entry for entry in stack.spec.targets if entry.capabilities.holds_state), None)
        if runner and runner.capabilities.takes_module and module and module.backend and self.ran_here_last(stack):
            runner = None  # both use the module's backend, so what the target knows of it is out of date
        if runner or (module and module.remote_backend):
            state = self.remote.state_of(runner, stack, module)
            if state is not None:
                return state
        if module is None:
            return NO_STATE
        site = self.sites.locate(stack, module, self._values(backend_variables(module), stack, module))
        if site.workspace is None:
            self._require_place(stack, module)
        is_evaluated = not any(isinstance(value, Unevaluated) for value in site.settings.values())
        is_file = backend_kind(module) == "local" and is_evaluated
        if is_file and (state := _read_file(self.files, site)) is not None:
            return state
        if self.access.is_offline:  # even for an encrypted file, since the init may download providers
            raise failure("offline", f"the state of stack {stack.title} is not opened, because of --offline")
        return self._ask_engine(stack, module, site._replace(data_name=_DATA_FOLDER, shares_module=True))

    def _require_place(self, stack: Stack, module: Module) -> None:
        evaluation = Evaluation(stack.title, stack, module=module, levels=self.lister.gatherer.levels(stack))
        try:
            refuse_unplaced_state(evaluation)
        except VarsmithError as cause:
            raise VarsmithError(*(problem._replace(code="unknown") for problem in cause.problems)) from None

    def _values(self, names: Sequence[str], stack: Stack, module: Module) -> dict[str, Value]:
        """The stack's sources are read only if its state cannot be opened without them."""
        if not names:
            return {}
        values, errors = self.lister.gatherer.neighbours.values_of(names, stack, module)
        if errors:
            raise VarsmithError(*errors)
        return values

    def _environment(self, stack: Stack, module: Module) -> dict[str, str]:
        """That of the stack's own `init`, with the logins of its backend."""
        gatherer = self.lister.gatherer
        levels = gatherer.levels(stack)
        readers = [gatherer.reader(level, stack.namespace) for level in levels]
        entries = {
            offer.name: offer
            for level, reader in zip(levels, readers, strict=True)
            for offer in reader.environment(level.spec.variables)
        }
        if problems := errors_in(problem for reader in readers for problem in reader.problems):
            raise VarsmithError(*problems)
        evaluation = Evaluation(stack.title, stack, module=module, levels=levels, environment=entries)
        if any(offer.template for offer in entries.values()):
            evaluation = self.evaluator.evaluate(stack, Request(validate=False))
        environ = {name: text for name, text in self.access.environ.items() if not name.startswith(_NOT_INHERITED)}
        if flags := self.access.environ.get("TF_CLI_ARGS_init"):  # they may complete the backend, as they do in a run
            environ["TF_CLI_ARGS_init"] = flags
        return environ | {
            name: each.value.text or "" for name, each in self.lister.environment("init", evaluation).items()
        }

    def _ask_engine(self, stack: Stack, module: Module, site: Site) -> StackState:
        environ = self._environment(stack, module) | {"TF_DATA_DIR": str(site.data_folder), "TF_WORKSPACE": ""}
        environ |= self.inits.cache_settings(environ, site.folder, among_many=True)
        values, backend = self._values(early_variables(module), stack, module), backend_settings(stack)
        inputs = [backend_kind(module), *module.early_expressions, backend, environ.get("TF_CLI_ARGS_init")]
        stamp = Stamp(site.folder, site.data_folder, self.engine.require(), [*inputs, write_json(site.settings)])
        with handover() as files:
            if values:
                commands = value_commands(self.engine.name, module)
                environ |= with_flag(environ, commands, f"-var-file={files.var_file(values)}")
            if backend:
                environ |= with_flag(environ, ["init"], f"-backend-config={files.write('backend.hcl', backend)}")
            with self.inits.turn(site.folder):
                if not stamp.holds():
                    self._init(module, site, environ)
                    stamp.write()
            try:
                return self._pull(site, environ)
            except VarsmithError:
                forget_init(site.data_folder)
                raise

    def _init(self, module: Module, site: Site, environ: Mapping[str, str]) -> None:
        """Afresh, so that no state is ever migrated. A lock file is left as it is."""
        (site.data_folder / "terraform.tfstate").unlink(missing_ok=True)
        prepare_site(site, module, afresh=False)
        keeps_lock = ["-lockfile=readonly"] if (site.folder / LOCK_FILE).exists() else []
        self._call(["init", "-input=false", "-no-color", *keeps_lock], site, environ)

    def _pull(self, site: Site, environ: Mapping[str, str]) -> StackState:
        if site.workspace not in (None, "default"):  # some backends would create one that is only looked at
            if site.workspace not in self._call(["workspace", "list"], site, environ).decode(errors="replace").split():
                return NO_STATE
            environ = {**environ, "TF_WORKSPACE": site.workspace or ""}
        state = read_state(self._call(["state", "pull"], site, environ))
        if state is None:
            raise failure("source", f"`{self.engine.name} state pull` gave no state that can be read")
        return state

    def _call(self, words: Sequence[str], site: Site, environ: Mapping[str, str]) -> bytes:
        try:
            done = run_program([self.engine.require(), *words], environ, _TIMEOUT, self.clock.cancelled, site.folder)
        except subprocess.TimeoutExpired:
            raise failure("source", f"`{self.engine.name} {words[0]}` took more than {_TIMEOUT} s") from None
        if done.returncode:
            hint = "`varsmith run STACK plan` on that stack shows all that the engine has to say."
            raise failure("source", f"`{self.engine.name} {words[0]}` failed: {engine_fault(done)}", hint=hint)
        return done.stdout


def _read_file(files: Files, site: Site) -> StackState | None:
    """None if it takes the engine to open it, as when it is encrypted."""
    path = local_state_file(site.folder, site.settings, site.workspace)
    try:
        return read_state(files.read(path, files.status(path).size + 1))
    except FileNotFoundError:
        return NO_STATE
    except OSError as cause:
        raise file_failure("read", path, cause) from None
