# reads: PORT APP_DB_HOST APP_NAME
# ignores: APP_PORT DB_HOST HOST
from environs import Env

env = Env()
port = env.int("PORT", 80)
with env.prefixed("APP_"):
    name = env("NAME", "")
    with env.prefixed("DB_"):
        host = env.str("HOST", "")

print(port, name, host)
