"""Small repositories, and what discovery makes of them."""

from tests.support import variables
from varsmith.language.formats.varfile import read_engine_file
from varsmith.model.discovery.pairing import Evidence, discover
from varsmith.model.files.disk import DiskFiles
from varsmith.model.files.reading import read_document
from varsmith.model.module.loading import load_module
from varsmith.model.module.model import Folder

S3 = 'terraform {\n backend "s3" {}\n}\n'


def module(*required, optional=(), calls=(), backend=""):
    declared = variables(**dict.fromkeys(required, ""), **dict.fromkeys(optional, "default = 0"))
    return declared + "".join(f'module "m{n}" {{ source = "{path}" }}\n' for n, path in enumerate(calls)) + backend


def values(*names, **given):
    return "".join(f'{name} = "{text}"\n' for name, text in (dict.fromkeys(names, "x") | given).items())


def lay_out(work, layout):
    for name, content in layout.items():
        work.write(name, content)


def readers(files=None, tracked=()):
    return Evidence(
        files or DiskFiles(),
        lambda folder: load_module(Folder(DiskFiles(), folder), "tofu"),
        lambda path: read_engine_file(read_document(DiskFiles(), path), path.name),
        lambda checkout: tracked,
    )


def discovered(work, layout, **options):
    lay_out(work, layout)
    return discover(work.folder, readers(**options))


def relative(found, paths):
    return [path.relative_to(found.root).as_posix() for path in paths]


def pairs(found):
    """Each stack's module, then its var files."""
    return {stack.name: relative(found, (stack.module, *stack.files)) for stack in found.stacks}


def backends(found):
    return {stack.name: relative(found, stack.backend_files) for stack in found.stacks}


def unpaired(found):
    return {relative(found, [each.path])[0]: each.reason.name for each in found.unpaired}
