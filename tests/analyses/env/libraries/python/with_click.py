# reads: HTTP_PORT APP_LOG_LEVEL APP_PORT APP_SERVE_WORKERS TARGET
# ignores: LOG_LEVEL APP_WORKERS APP_TARGET APP_SERVE_TARGET
import click


@click.group()
@click.option("--port", envvar="HTTP_PORT")
@click.option("--log-level")
def main(port, log_level):
    print(port, log_level)


@main.command()
@click.option("--workers", "-w", type=int)
@click.argument("target", envvar="TARGET", required=False)
def serve(workers, target):
    print(workers, target)


main(["serve"], auto_envvar_prefix="APP", standalone_mode=False)
