# reads: APP_PORT APP_NAME DEBUG_LEVEL
# ignores: PORT APP_DEBUG_LEVEL UNASKED
import environ

env = environ.Env(UNASKED=(int, 0))
prefixed = environ.Env()
prefixed.prefix = "APP_"

print(env("DEBUG_LEVEL", default="0"), prefixed.int("PORT", default=80), prefixed.str("NAME", default=""))
