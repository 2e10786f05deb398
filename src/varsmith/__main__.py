from varsmith.fronts.cli.main import command

command()
