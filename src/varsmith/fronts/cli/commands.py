"""The commands and their flags."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Sequence
from typing import Any

from varsmith.language.tuples import NamedTuple

Flag = Callable[[argparse.ArgumentParser], argparse.Action]


class _InOrder(argparse.Action):
    def __call__(
        self, parser: Any, namespace: argparse.Namespace, values: Any, option_string: str | None = None
    ) -> None:
        namespace.values = [*namespace.values, (self.option_strings[0], values)]


class _Once(argparse.Action):
    """The last one counts, as is usual, but one that it overrides is told of."""

    def __call__(
        self, parser: Any, namespace: argparse.Namespace, values: Any, option_string: str | None = None
    ) -> None:
        name = self.option_strings[-1]
        if namespace.given.get(name, values) != values:
            namespace.overridden.append(name)
        namespace.given[name] = values
        setattr(namespace, self.dest, values)


class _Edits(argparse.Action):
    """Kept apart from the other arguments, among which a NAME=VALUE is refused as a slip."""

    def __call__(
        self, parser: Any, namespace: argparse.Namespace, values: Any, option_string: str | None = None
    ) -> None:
        namespace.edits = values


def flag(*names: str, **options: Any) -> Flag:
    if names[0].startswith("-"):
        options.setdefault("action", _Once)
    return lambda parser: parser.add_argument(*names, **options)


def switch(name: str, help: str) -> Flag:
    return flag(name, action="store_true", help=help)


def formats(*names: str) -> Flag:
    return flag("--format", choices=names, default=names[0], help=f"default: {names[0]}")


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError("must be a whole number")
    return int(text)


VERBOSE = switch("--verbose", "log each request, without its content")
CONTEXT = flag("--context", metavar="NAME", help="the kubeconfig's context")
ENGINE = flag("--engine", choices=["tofu", "terraform"], help="default: VARSMITH_ENGINE, else the first on PATH")
PROJECT = (
    flag(
        "-f", "--file", dest="files", action="append", metavar="PATH", help="a manifest or a folder of them; repeatable"
    ),
    flag("-n", "--namespace", metavar="NS", help="take the stacks from this namespace of the cluster, with its store"),
    flag("--store", metavar="STORE", help="a SQLite path, postgresql://, s3:// or kubernetes; default: VARSMITH_STORE"),
    CONTEXT,
    ENGINE,
    VERBOSE,
)
VALUES = (
    flag("-var", "--var", dest="values", action=_InOrder, default=[], metavar="NAME=VALUE", help="as in Terraform"),
    flag("-var-file", "--var-file", dest="values", action=_InOrder, default=[], metavar="FILE", help="as in Terraform"),
    switch("--no-validate", "skip validation blocks"),
)
SUBJECT = flag("subject", nargs="?", metavar="STACK|DIR", help="default: the only stack here, else this folder")
STACK = flag("stack", metavar="STACK")
SELECTOR = flag("-l", "--selector", metavar="SELECTOR", help="only the stacks with these labels, such as ring=prod")
STACKS = (flag("stacks", nargs="*", metavar="STACK", help="default: all"), SELECTOR)
REVEAL = switch("--show-sensitive", "print sensitive values")
OFFLINE = switch("--offline", "ask no service")
DISCOVER = switch("--discover", "pair root modules with the var files around them, in place of any manifest")
APPROVE = switch("--auto-approve", "do not ask first")
ADOPT = switch("--adopt", "take variables from another stack or key, and overwrite unreadable ones")
DETAILED = switch("--detailed-exitcode", "exit with 2 if there are changes")
FORCE = switch("--force", "go on although the checkout is behind the last apply")
LOST_KEY = switch("--adopt", "go on although the stack's secrets are under a key that is not here")
SYNC = (
    ADOPT,
    REVEAL,
    switch("--rewrite-secrets", "write secrets that cannot be verified"),
    FORCE,
    flag("--parallelism", type=_count, metavar="N", help="stacks at a time; default: 16"),
)
EDITING = (switch("--dry-run", "show the change, and write nothing"), DISCOVER, OFFLINE, PROJECT[0], CONTEXT, ENGINE)
WHOSE = (
    flag("--layer", metavar="NAME", help="edit this layer, in place of a stack"),
    switch("--shared", "change the value where it is written, for all stacks that read it there"),
)


class Command(NamedTuple):
    handler: str
    summary: str
    example: str
    flags: Sequence[Flag]


COMMANDS = {
    "resolve": Command(
        "resolve:run",
        "Print the values that the engine would see.",
        "resolve prod-eu --format json",
        [
            SUBJECT,
            formats("tfvars", "json", "yaml", "env"),
            switch("--remote", "count the workspace's values too"),
            REVEAL,
            OFFLINE,
            *VALUES,
            DISCOVER,
            *PROJECT,
        ],
    ),
    "explain": Command(
        "explain:run",
        "Show which source wins for each variable, and which lose.",
        "explain prod-eu kubernetes_version tags.team",
        [
            SUBJECT,
            flag("variables", nargs="*", metavar="VARIABLE", help="a name, or a path such as tags.team"),
            formats("text", "json"),
            REVEAL,
            OFFLINE,
            *VALUES,
            DISCOVER,
            *PROJECT,
        ],
    ),
    "eval": Command(
        "evaluate:run",
        "Print the value of one expression, as a stack's templates would see it.",
        "eval prod-eu 'cidrsubnet(var.cidr, 4, 1)'",
        [
            SUBJECT,
            flag("expression", metavar="EXPRESSION", help="in Terraform's language, with no ${} around it"),
            formats("json", "tfvars", "raw"),
            REVEAL,
            OFFLINE,
            *VALUES,
            DISCOVER,
            *PROJECT,
        ],
    ),
    "check": Command(
        "check:run",
        "Report every problem at once, with no init and no providers.",
        "check --strict --format github",
        [
            flag("stacks", nargs="*", metavar="STACK|DIR", help="default: all"),
            SELECTOR,
            formats("text", "json", "github", "sarif"),
            switch("--strict", "fail on warnings too"),
            OFFLINE,
            *VALUES,
            DISCOVER,
            *PROJECT,
        ],
    ),
    "list": Command(
        "listing:run",
        "List the stacks, or group them by a variable's value.",
        "list --variable kubernetes_version",
        [
            flag("stacks", nargs="*", metavar="STACK|DIR", help="default: all"),
            SELECTOR,
            flag("--variable", metavar="NAME", help="group the stacks by this variable's value"),
            formats("text", "json", "dot", "mermaid"),
            REVEAL,
            OFFLINE,
            DISCOVER,
            *PROJECT,
        ],
    ),
    "set": Command(
        "editing:run_set",
        "Change a value in the project's files, for one stack or in a layer.",
        "set prod-eu kubernetes_version=1.31 tags.team=payments",
        [
            flag("asked", nargs="+", action=_Edits, metavar="STACK PATH=VALUE...", help="PATH=- reads standard input"),
            *WHOSE,
            *EDITING,
        ],
    ),
    "unset": Command(
        "editing:run_unset",
        "Remove a stack's or a layer's own value.",
        "unset prod-eu kubernetes_version tags.team",
        [flag("asked", nargs="+", action=_Edits, metavar="STACK PATH...", help="names or paths"), *WHOSE, *EDITING],
    ),
    "copy": Command(
        "editing:run_copy",
        "Give one stack another's values.",
        "copy canary-eu prod-eu kubernetes_version",
        [
            flag("source", metavar="FROM"),
            flag("destination", metavar="TO"),
            flag("variables", nargs="*", metavar="VARIABLE", help="default: all that differ, after asking"),
            APPROVE,
            *EDITING,
        ],
    ),
    "rename": Command(
        "editing:run_rename",
        "Rename a variable wherever the project's files give it a value.",
        "rename node_count nodes",
        [flag("old", metavar="OLD"), flag("new", metavar="NEW", help="as the module now declares it"), *EDITING],
    ),
    "tidy": Command(
        "editing:run_tidy",
        "Remove overrides that change nothing, and move repeated values into layers.",
        "tidy --write",
        [switch("--write", "make the change; without it, tidy only shows it"), *EDITING],
    ),
    "exec": Command(
        "execute:run",
        "Run Terraform, or anything that calls it, with the values.",
        "exec prod-eu -- tofu plan",
        [
            SUBJECT,
            switch("--remote", "give local commands the workspace's readable values"),
            OFFLINE,
            *VALUES,
            DISCOVER,
            *PROJECT,
        ],
    ),
    "run": Command(
        "run:run",
        "Run stacks' tasks in the order of their dependencies: setup, init, plan and apply.",
        "run -l env=dev apply",
        [
            flag("stacks", nargs="*", metavar="STACK", help="a name, or NAME@VERSION for that version's values"),
            flag("goal", choices=["plan", "apply", "destroy"]),
            switch("--all", "every stack"),
            SELECTOR,
            flag("--since", metavar="REF", help="only the stacks that have changed since this commit, and downstream"),
            switch("--with-dependencies", "also the stacks that these depend on"),
            switch("--with-dependents", "also the stacks that depend on these"),
            flag("--waves", metavar="LABEL=A,B", help="go wave by wave, and stop after one that fails"),
            flag("--parallelism", type=_count, metavar="N", help="stacks at a time; default: 4"),
            flag("--out", metavar="DIR", help="for plan: save the plans there, encrypted"),
            flag("--from", dest="plans_from", metavar="DIR", help="for apply: apply exactly the plans saved there"),
            flag("--secrets", choices=["current", "old"], default="current", help="for NAME@VERSION; default: current"),
            formats("text", "json", "markdown"),
            DETAILED,
            APPROVE,
            switch(
                "--force", "go on despite an old checkout, a dependency that is not ready, or dependents with state"
            ),
            LOST_KEY,
            *VALUES,
            *PROJECT,
        ],
    ),
    "plan": Command(
        "sync:run_plan",
        "Show what apply would change.",
        "plan -l ring=prod --format markdown",
        [*STACKS, formats("text", "json", "markdown"), DETAILED, *SYNC, *PROJECT],
    ),
    "apply": Command(
        "sync:run_apply",
        "Record new versions and deliver them to their targets.",
        "apply --waves ring=canary,prod --rollback",
        [
            *STACKS,
            APPROVE,
            flag("--expect", metavar="PLAN_DIGEST", help="apply only if the plan is this one; needs no other approval"),
            flag("--waves", metavar="LABEL=A,B", help="go wave by wave, and stop at the first failure"),
            switch("--rollback", "return a failed wave to its previous versions"),
            flag("--pause", nargs="?", const="ask", metavar="DURATION", help="between waves, wait (90s, 10m) or ask"),
            formats("text", "json"),
            *SYNC,
            *PROJECT,
        ],
    ),
    "history": Command(
        "history:run_history",
        "List a stack's versions, and who did what with them.",
        "history prod-eu",
        [
            STACK,
            flag("--limit", type=_count, default=50, metavar="N", help="0 for all; default: 50"),
            formats("text", "json"),
            REVEAL,
            *PROJECT,
        ],
    ),
    "diff": Command(
        "history:run_diff",
        "Compare two stacks or versions.",
        "diff prod-eu@v1 prod-eu",
        [
            flag("before", metavar="A", help="STACK, or STACK@VERSION"),
            flag("after", metavar="B"),
            formats("text", "json"),
            DETAILED,
            REVEAL,
            *PROJECT,
        ],
    ),
    "promote": Command(
        "sync:run_promote",
        "Deliver an older version's values again.",
        "promote prod-eu v1",
        [
            STACK,
            flag("version", metavar="VERSION", help="such as v1, or the start of a digest"),
            flag("--secrets", choices=["old", "current"], help="which to deliver, where they have changed since"),
            APPROVE,
            formats("text", "json"),
            *SYNC,
            *PROJECT,
        ],
    ),
    "release": Command(
        "sync:run_release",
        "Give up ownership of a stack's variables.",
        "release --owner default/old-name --delete",
        [
            flag("stack", nargs="?", metavar="STACK"),
            flag("--owner", metavar="NAME", help="release this owner's claims, for a stack that no longer exists"),
            switch("--delete", "delete the variables too"),
            APPROVE,
            ADOPT,
            formats("text", "json"),
            *PROJECT,
        ],
    ),
    "rekey": Command(
        "rekey:run",
        "Move claims and history from VARSMITH_PREVIOUS_KEYS to the current key.",
        "rekey",
        [*STACKS, APPROVE, formats("text", "json"), *PROJECT],
    ),
    "affected": Command(
        "affected:run",
        "List the stacks whose values or module have changed since a commit.",
        "affected --since origin/main --format json",
        [*STACKS, flag("--since", required=True, metavar="REF"), formats("text", "json"), OFFLINE, DISCOVER, *PROJECT],
    ),
    "report": Command(
        "report:run",
        "Write one page that shows all stacks' values side by side.",
        "report --html fleet.html",
        [*STACKS, flag("--html", required=True, metavar="FILE"), OFFLINE, DISCOVER, *PROJECT],
    ),
    "init": Command(
        "init:run",
        "Write a first manifest for a repository, or for one module.",
        "init modules/cluster --name prod-eu",
        [
            flag("module", nargs="?", default=".", metavar="DIR", help="default: this folder"),
            flag("--name", help="the stack's name; default: the folder's"),
            flag("-o", "--output", metavar="FILE", help="- for standard output; default: a new manifest here"),
            DISCOVER,
            ENGINE,
        ],
    ),
    "import": Command(
        "importing:run",
        "Write a manifest from a workspace, from Terragrunt, or from another operator's resource.",
        "import --workspace acme/prod-eu -o prod-eu.varsmith.yaml",
        [
            flag("resource", nargs="?", metavar="FILE", help="YAML of a Workspace or Terraform resource"),
            flag("--workspace", action="append", metavar="ORG/NAME", help="an HCP Terraform workspace; repeatable"),
            flag("--terragrunt", metavar="DIR", help="a folder of Terragrunt units"),
            flag("--address", metavar="HOST", help="default: TFE_ADDRESS, else app.terraform.io"),
            flag("--module", metavar="DIR", help="the module that the values are for"),
            flag("--name", help="the stack's name"),
            flag("-o", "--output", metavar="FILE", help="default: standard output"),
            ENGINE,
            VERBOSE,
        ],
    ),
    "copy-store": Command(
        "copy_store:run",
        "Copy every stack's versions and history from one store into another.",
        "copy-store .varsmith/state.db postgresql://db.example.com/varsmith",
        [flag("source", metavar="FROM"), flag("destination", metavar="TO"), CONTEXT, VERBOSE],
    ),
    "schema": Command(
        "schema:run",
        "Print the manifests' JSON Schema, or their CRDs.",
        "schema --crds | kubectl apply --server-side -f -",
        [switch("--crds", "print the CRDs")],
    ),
    "completion": Command(
        "completion:run",
        "Print a shell completion script.",
        "completion bash > ~/.local/share/bash-completion/completions/varsmith",
        [flag("shell", choices=["bash", "zsh", "tcsh", "fish", "stacks"], help="stacks: the names that they offer")],
    ),
    "lsp": Command(
        "lsp:run",
        "Serve an editor, as a language server on standard input and output.",
        "lsp --engine terraform",
        [ENGINE],
    ),
    "operator": Command(
        "operator:run",
        "Reconcile a cluster's VarStacks continuously.",
        "operator --namespace team-a --listen :8080",
        [
            flag(
                "-n", "--namespace", dest="namespaces", action="append", metavar="NS", help="repeatable; default: all"
            ),
            flag(
                "--operator-namespace", metavar="NS", help="where the key and the leader's Lease live; default: our own"
            ),
            flag(
                "--interval", default="5m", metavar="DURATION", help="how often to look for remote drift; default: 5m"
            ),
            flag("--settle", default="1s", metavar="DURATION", help="quiet time before a delivery; default: 1s"),
            flag("--grace", default="30s", metavar="DURATION", help="the same, after a removal; default: 30s"),
            flag("--cluster-layers", action="store_true", help="read ClusterVarLayers, and namespaces' labels"),
            flag("--allow-address", action="append", metavar="GLOB", help="a host that manifests may name; repeatable"),
            flag("--listen", metavar="[HOST]:PORT", help="serve /healthz, /readyz and /metrics here"),
            flag("--workers", type=_count, default=4, metavar="N", help="default: 4; a slow stack does not hold one"),
            CONTEXT,
            VERBOSE,
        ],
    ),
}
