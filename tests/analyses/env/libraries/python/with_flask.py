# reads: APP_RETRIES APP_NAME APP_DB__host APP_SETTINGS
# templates: APP_{?}
# ignores: RETRIES FLASK_RETRIES APP_DB__HOST APP_ASSIGNED APP_OWN
from flask import Flask, current_app


class Job:
    def __init__(self):
        self.config = {"OWN": 1}


def create_app():
    app = Flask(__name__)
    app.config.update(NAME="", DB={"host": ""})
    app.config["ASSIGNED"] = 1
    app.config.from_prefixed_env("APP")
    try:
        app.config.from_envvar("APP_SETTINGS")
    except (RuntimeError, OSError) as error:
        print(type(error))
    return app


app = create_app()
with app.app_context():
    print(app.config.get("RETRIES"), current_app.config["NAME"], app.config["DB"]["host"], Job().config["OWN"])
