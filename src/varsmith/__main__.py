from varsmith.cli.main import command

command()
