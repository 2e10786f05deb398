"""Fuzzes the HCL reader: any text is read or refused with a place, and what is read can be written and read again.

Not part of CI. Install atheris, then run: python scripts/fuzz_hcl.py CORPUS_FOLDER -max_total_time=600
Any folder of small .tf and .tfvars files will do as a corpus. Keep what it finds as a test.
"""

import sys

import atheris

with atheris.instrument_imports(include=["varsmith"]):
    from varsmith.language.hcl.evaluate import Invalid, read_literal, read_tfvars
    from varsmith.language.hcl.write import write_value
    from varsmith.language.places import NOWHERE, Document
    from varsmith.language.problems import VarsmithError
    from varsmith.model.module.loading import load_inline_module


def as_values(text: str) -> None:
    for value in read_tfvars(Document(text)).values():
        if not isinstance(value, Invalid):
            try:
                assert read_literal(write_value(value), NOWHERE).same(value)
            except VarsmithError as cause:
                raise AssertionError("what was written cannot be read") from cause


def as_module(text: str) -> None:
    load_inline_module({"main.tf": text}, "tofu", "", NOWHERE)


def try_one(data: bytes) -> None:
    for read in (as_values, as_module):
        try:
            read(data.decode(errors="ignore"))
        except VarsmithError as cause:
            assert all(problem.location.line for problem in cause.problems)


atheris.Setup(sys.argv, try_one)
atheris.Fuzz()
