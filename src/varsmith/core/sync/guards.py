"""Signs that this machine is not the one that should be applying: the wrong key, no cluster, an old checkout."""

from __future__ import annotations

from varsmith.core.stacks.evaluation import Evaluation
from varsmith.core.stacks.session import Session
from varsmith.core.targets.target import Intent
from varsmith.core.versions.content import Content
from varsmith.core.versions.records import State
from varsmith.language.problems import Problem, VarsmithError, error, failure, warning
from varsmith.model.manifest.references import object_references
from varsmith.providers.git.fetching import git, head_commit
from varsmith.providers.git.repository import has_uncommitted_inputs


def check_machine(evaluation: Evaluation, content: Content, state: State, session: Session, intent: Intent) -> None:
    check_key(content, state, session, intent)
    check_cluster(evaluation, state, session)


def note_machine(evaluation: Evaluation, state: State, session: Session) -> None:
    """Puts in `state` what the next apply's guards compare with."""
    if commit := current_commit(session):
        state.commit, state.dirty = commit, is_dirty(session)
    state.reads_cluster = reads_cluster(evaluation, session) and session.cluster_if_any() is not None


def check_key(content: Content, state: State, session: Session, intent: Intent) -> None:
    if content.has_secrets and state.key and not intent.adopt:
        session.keyring.require(state.key, "--adopt moves on without it")


def reads_cluster(evaluation: Evaluation, session: Session) -> bool:
    """Whether the stack names a ConfigMap or Secret that the project does not hold."""
    project, stack = session.project, evaluation.stack
    assert project
    assert stack
    references = (reference for holder in evaluation.levels for reference in object_references(holder.spec))
    return any(project.object(kind, name, stack.namespace) is None for kind, name in references)


def check_cluster(evaluation: Evaluation, state: State, session: Session) -> None:
    if state.reads_cluster and reads_cluster(evaluation, session) and session.cluster_if_any() is None:
        message = "the last apply read optional sources from a cluster, and none is configured here"
        raise failure("cluster", message, hint="Their values must not count as removed. Set KUBECONFIG.")


def current_commit(session: Session) -> str | None:
    root = session.project and session.project.root
    return session.once("commit", lambda: head_commit(root, session.environ)) if root else None


def is_dirty(session: Session) -> bool:
    project = session.project
    if not (project and current_commit(session)):
        return False
    return session.once("dirty", lambda: has_uncommitted_inputs(project, session.environ))


def check_checkout(state: State, session: Session, intent: Intent) -> list[Problem]:
    applied, head = state.commit, current_commit(session)
    if intent.force or intent.action != "apply" or not applied or not head:
        return []
    if applied == head:
        if state.dirty and not is_dirty(session):
            message = f"the last apply had changes that commit {head[:12]} lacks, and this may undo them"
            return [warning("behind", message, hint="`varsmith history` says who made it.")]
        return []
    return session.once(("checkout", applied), lambda: _compare(applied, session))


def _compare(applied: str, session: Session) -> list[Problem]:
    root = session.project and session.project.root
    assert root

    def contains(commit: str, ancestor: str) -> bool:
        try:
            git(root, session.environ, "merge-base", "--is-ancestor", "--", ancestor, commit)
        except VarsmithError:
            return False
        return True

    if contains("HEAD", applied):
        return []
    if git(root, session.environ, "rev-parse", "--is-shallow-repository") == "true" and not contains(applied, "HEAD"):
        message = f"this shallow clone cannot tell whether it has commit {applied[:12]}, the last one applied"
        return [warning("behind", message, hint="Fetch the whole history to have that checked.")]
    message = f"this checkout is behind the last apply: it lacks commit {applied[:12]}"
    return [error("behind", message, hint="Pull first, or pass --force to apply it all the same.")]
