"""The table of commands: each one's handler, summary, example and flags."""

from __future__ import annotations

from collections.abc import Sequence

from varsmith.fronts.cli.flags import (
    ADOPT,
    APPROVE,
    ASKS_TARGETS,
    CONTEXT,
    DETAILED,
    DISCOVER,
    EDITING,
    ENGINE,
    LOST_KEY,
    OFFLINE,
    PROJECT,
    REVEAL,
    SELECTOR,
    STACK,
    STACKS,
    SUBJECT,
    SYNC,
    VALUES,
    VERBOSE,
    WHOSE,
    Edits,
    Flag,
    flag,
    formats,
    never_offline,
    switch,
    whole_number,
)
from varsmith.language.tuples import NamedTuple


class Command(NamedTuple):
    handler: str
    summary: str
    example: str
    flags: Sequence[Flag]
    details: str = ""  # for its own --help, in lines of at most 100 characters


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
        "Report every problem in the values, before anything runs.",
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
        "It needs no engine and no init, unless a stack has an Outputs source. Reading a remote state for\n"
        "one takes an init, which may download providers. --offline leaves those outputs unknown.",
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
            flag("asked", nargs="+", action=Edits, metavar="STACK PATH=VALUE...", help="PATH=- reads standard input"),
            *WHOSE,
            *EDITING,
        ],
    ),
    "unset": Command(
        "editing:run_unset",
        "Remove a stack's or a layer's own value.",
        "unset prod-eu kubernetes_version tags.team",
        [flag("asked", nargs="+", action=Edits, metavar="STACK PATH...", help="names or paths"), *WHOSE, *EDITING],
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
        "Plan, apply or destroy stacks' resources, in the order of their dependencies.",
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
            flag("--parallelism", type=whole_number, metavar="N", help="stacks at a time; default: 4"),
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
            never_offline("the engine must reach its state and its providers"),
            *VALUES,
            *PROJECT,
        ],
        "It runs the engine on this machine: init, plan and apply, with any hooks.\n"
        "It delivers nothing to a stack's targets. `varsmith apply` does that.",
    ),
    "plan": Command(
        "sync:run_plan",
        "Show which values `apply` would change in the targets.",
        "plan -l ring=prod --format markdown",
        [*STACKS, formats("text", "json", "markdown"), DETAILED, *SYNC, *PROJECT],
        "This is a plan of values. For the engine's plan of resources, use `varsmith run STACK plan`.",
    ),
    "apply": Command(
        "sync:run_apply",
        "Record the values as new versions, and deliver them to the targets.",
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
        "Resources change only if a target starts a run of its own, as a workspace or a Job can.\n"
        "To run the engine's apply on this machine, use `varsmith run STACK apply`.",
    ),
    "history": Command(
        "history:run_history",
        "List who changed what and why, in one stack or in all.",
        "history -l env=prod --since 7d --variable kubernetes_version",
        [
            flag("stack", nargs="?", metavar="STACK", help="with its versions; default: all, removed ones too"),
            SELECTOR,
            flag("--since", metavar="WHEN", help="a duration such as 7d, or a date or time (default zone: UTC)"),
            flag("--variable", dest="variables", action="append", metavar="NAME", help="only its changes; repeatable"),
            flag("-A", "--all-namespaces", action="store_true", help="the operator's history, of the whole cluster"),
            flag("--limit", type=whole_number, default=50, metavar="N", help="0 for all; default: 50"),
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
            ASKS_TARGETS,
            formats("text", "json"),
            *PROJECT,
        ],
    ),
    "rekey": Command(
        "rekey:run",
        "Move claims and history from VARSMITH_PREVIOUS_KEYS to the current key.",
        "rekey",
        [*STACKS, APPROVE, never_offline("it rewrites the claims in the targets"), formats("text", "json"), *PROJECT],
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
        "Write a manifest from HCP Terraform, Terragrunt or another operator's resource.",
        "import --workspace acme/prod-eu -o prod-eu.varsmith.yaml",
        [
            flag("resource", nargs="?", metavar="FILE", help="YAML of a Workspace or Terraform resource"),
            flag("--workspace", action="append", metavar="ORG/NAME", help="an HCP Terraform workspace; repeatable"),
            flag("--organization", metavar="ORG", help="all its workspaces and variable sets"),
            flag("--tag", action="append", metavar="TAG", help="only workspaces with KEY or KEY=VALUE; repeatable"),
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
            flag(
                "--workers",
                type=whole_number,
                default=4,
                metavar="N",
                help="default: 4; a slow stack does not hold one",
            ),
            CONTEXT,
            VERBOSE,
        ],
    ),
}
