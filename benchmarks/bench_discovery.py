"""`check` in a repository with no manifest, beside `terraform console` once for each module and var file."""

from benchmarks.harness import VARSMITH, Figure, environment, measure, medians

FILES, ENVIRONMENTS, SAMPLE = 30, ("dev", "test", "staging", "prod"), 5

VARIABLES = """
variable "name_{n}" {{
  type        = string
  description = "What part {n} is called."
}}

variable "sizing_{n}" {{
  type    = object({{ size = number, zones = optional(list(string), []) }})
  default = {{ size = 1 }}
}}
"""
RESOURCE = """
resource "terraform_data" "part_{n}_{k}" {{
  input = {{
    name  = "${{var.name_{v}}}-{k}"
    size  = var.sizing_{v}.size * {k}
    zones = [for zone in var.sizing_{v}.zones : upper(zone)]
  }}
}}
"""
OUTPUT = """
output "part_{n}" {{
  value = terraform_data.part_{n}_0.output
}}
"""


def write_repository(folder, modules):
    """Each module has 20 variables, and 29 more files of about 40 lines. No two modules have the same text."""
    for number in range(modules):
        module = folder / f"components/c{number}"
        module.mkdir(parents=True)
        heading = f"# Component {number}\n"
        (module / "variables.tf").write_text(heading + "".join(VARIABLES.format(n=n) for n in range(10)))
        for n in range(FILES - 1):
            resources = "".join(RESOURCE.format(n=n, k=k, v=n % 10) for k in range(4))
            (module / f"part{n}.tf").write_text(heading + resources + OUTPUT.format(n=n))
        values = folder / f"environments/c{number}"
        values.mkdir(parents=True)
        for env in ENVIRONMENTS:
            lines = [f'name_{n} = "c{number}-{env}-{n}"\n' for n in range(10)]
            lines += [f'sizing_{n} = {{ size = {n + 2}, zones = ["a", "b"] }}\n' for n in range(5)]
            (values / f"{env}.tfvars").write_text("".join(lines))


def run(folder):
    env = environment(folder)
    write_repository(folder / "small", 50)
    write_repository(folder / "large", 500)

    def check(name):
        return lambda: measure([VARSMITH, "check", "--strict", "--engine", "terraform"], folder / name, env)

    def console(number):
        command = ["terraform", "console", f"-var-file=../../environments/c{number}/prod.tfvars"]
        return lambda: measure(command, folder / f"small/components/c{number}", env, "var.name_0\n")

    small, large, *consoles = medians(3, check("small"), check("large"), *map(console, range(SAMPLE)))
    ratio = sum(each.seconds for each in consoles) / SAMPLE * 50 * len(ENVIRONMENTS) / small.seconds
    measured = f"{small.seconds:.2f} s: {ratio:.0f} times faster than `terraform console`"
    yield Figure("50 modules, 4 environments", measured, "15 times", ratio >= 15)
    yield Figure("its memory", f"{small.megabytes:.0f} MB", "under 200 MB", small.megabytes < 200)
    growth = large.seconds / small.seconds
    measured = f"{growth:.1f} times as long; {large.megabytes:.0f} MB"
    yield Figure("500 modules", measured, "at most 12 times", growth <= 12)
