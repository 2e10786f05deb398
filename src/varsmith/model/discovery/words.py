"""What the names of files and folders say. These are the field's common words, and no repository's own."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import TypeAlias

Parts: TypeAlias = tuple[str, ...]  # a relative path, by segment


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


ENVIRONMENTS = _words("""
    dev devel develop development test testing tst qa uat sit int integration acc acceptance stage staging stg
    preprod preproduction nonprod nonproduction prod prd production live sandbox sbox sbx demo preview review perf
    training dr
""")
# Folders that hold var files, and file names that say no more than that.
CONTAINERS = _words("""
    env envs environment environments var vars variables tfvars values inputs params parameters config configs conf
    configuration configurations settings etc profiles stages workspace workspaces deploy deployments terraform tf
    tofu opentofu main auto
""")
# A module's folder of this name is known by its parent's.
PLAIN_FOLDERS = _words("terraform tf tofu opentofu infra infrastructure iac src")
COMMON = ("default", "defaults", "global", "globals", "shared", "common")  # weakest first
TOPICS = _words("secret secrets sensitive credentials tags labels versions override overrides local region regions")
BACKEND = _words("backend backends tfbackend state tfstate")
EXAMPLES = _words("example examples sample samples template templates skeleton")
FIXTURES = _words("tests fixture fixtures testdata testcases")
LIBRARIES = _words("module modules")
# In the name of a pipeline's file, or of a folder above it.
PIPELINES = _words("pipeline pipelines workflows ci cicd circleci buildkite cloudbuild")
# How the keys of a pipeline's table end.
MODULE_KEYS = _words("component components module modules stack stacks layer layers dir directory folder path")
ENVIRONMENT_KEYS = _words("env envs environment environments")
ORDER_KEYS = _words("on dependson needs requires after dependencies")

_SEPARATORS = re.compile(r"[-_.\s]+")
_NUMBER = re.compile(r"[0-9]+\Z")


@lru_cache(maxsize=4096)
def tokens(name: str) -> Parts:
    return tuple(filter(None, _SEPARATORS.split(name.lower())))


def all_tokens(parts: Iterable[str]) -> Parts:
    return tuple(token for part in parts for token in tokens(part))


def is_made_of(name: str, words: frozenset[str]) -> bool:
    return words.issuperset(tokens(name))


def environment_words(parts: Iterable[str]) -> Parts:
    """The tokens that name an environment, such as `prod` and `dev2`."""
    return tuple(token for token in all_tokens(parts) if _NUMBER.sub("", token) in ENVIRONMENTS)


def is_environment(name: str) -> bool:
    """Whether the name says nothing but an environment."""
    return environment_words([name]) == tokens(name)


def telling_parts(parts: Iterable[str]) -> Parts:
    """Those that tell one environment from another: `envs/prod/prod` gives `prod`."""
    return tuple(dict.fromkeys(part for part in parts if not is_made_of(part, CONTAINERS)))
