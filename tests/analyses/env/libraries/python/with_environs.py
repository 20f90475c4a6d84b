# reads: PORT APP_DB_HOST APP_NAME COLOUR APP_SHAPE TOKEN TOKEN_FILE KEY KEY_PATH
# ignores: APP_PORT DB_HOST HOST SHAPE PORT_FILE KEY_FILE
from pathlib import Path

from environs import Env, FileAwareEnv

env = Env()


@env.parser_for("doubled")
def doubled(value):
    return value and value * 2


env.add_parser("plain", str)
port = env.int("PORT", 80)
with env.prefixed("APP_"):
    name = env("NAME", "")
    shape = env.plain("SHAPE", "")
    with env.prefixed("DB_"):
        host = env.str("HOST", "")

Path("7").write_text("from a file")
print(port, name, host, shape, env.doubled("COLOUR", ""))
print(FileAwareEnv().str("TOKEN", ""), FileAwareEnv(file_suffix="_PATH").str("KEY", ""))
