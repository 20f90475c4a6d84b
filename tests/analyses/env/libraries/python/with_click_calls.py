# reads: APP_EXPORT_FORMAT APP_LEVEL
# ignores: APP_FORMAT APP_EXPORT_LEVEL
import click


@click.option("--format")
def export(format):
    print(format)


@click.group(context_settings={"auto_envvar_prefix": "APP"})
@click.option("--level")
def cli(level):
    print(level)


cli.command("export")(export)
cli(["export"], standalone_mode=False)
