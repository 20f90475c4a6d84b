# reads: APP_PORT PORT APP_NAME
# ignores: COLOUR NAME
from typing import Annotated

import typer

app = typer.Typer(add_completion=False)


@app.command()
def main(
    name: Annotated[str, typer.Argument(envvar="APP_NAME")] = "",
    port: int = typer.Option(80, envvar=["APP_PORT", "PORT"]),
    colour: str = "",
):
    print(name, port, colour)


app([], standalone_mode=False)
