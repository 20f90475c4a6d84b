# reads: APP_PORT NAME
# ignores: PORT APP_NAME
from starlette.config import Config

prefixed = Config(env_prefix="APP_")
config = Config()

print(prefixed("PORT", cast=int, default=80), config.get("NAME", default=""))
