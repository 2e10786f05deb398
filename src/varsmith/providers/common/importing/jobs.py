"""What the two operators that run Terraform themselves have in common: a `job` target takes their place."""

from __future__ import annotations

import re

from varsmith.providers.common.importing.draft import Draft, Entry, filled


def hand_over(draft: Draft, job: Entry, disarm: str, *, applied_itself: bool) -> None:
    """Suspended, as two runners must not share a state; unapproved, as the wrong state would build it all again."""
    draft.spec["suspend"] = True
    draft.add("targets", {"job": job})
    steps = (
        "The stack is suspended. Once the old resource is gone, remove suspend. The first Job only plans: see that "
        "it finds the existing state."
    )
    if job.get("destroyOnDelete"):
        steps = f"Deleting the old resource destroys the infrastructure, so {disarm} first. {steps}"
    if applied_itself:
        steps += " Then set the job's approve to auto, to apply without asking as before."
    draft.notes.insert(0, steps)
    if "module" not in draft.spec:
        draft.note("Set spec.module, which a job needs, or import again with --module.")


def use_git_module(draft: Draft, url: str, ref: str, path: str, secret: str = "") -> None:
    # Over HTTP, a lone user name is most likely a token.
    url, removed = re.subn(r"(?<=://)[^/]*@" if url.startswith("http") else r"(?<=://)[^/]*:[^/]*@", "", url)
    if removed:
        draft.note("The credentials in the module's URL are not copied. Name a Secret in module.git.secretRef.")
    git = filled(url=url, ref=ref, path=path.removeprefix("./").strip("/"), secretRef=secret and {"name": secret})
    draft.spec["module"] = {"git": git}
