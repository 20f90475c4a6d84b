# reads: APP_PORT APP_NAME DEBUG_LEVEL APP_TITLE APP_OLD_TITLE HOST OLD_HOST
# ignores: PORT APP_DEBUG_LEVEL UNASKED OLD_TITLE OLD_UNASKED
import contextlib

import environ

env = environ.Env(UNASKED=(str, "$OLD_UNASKED"), HOST=(str, "$OLD_HOST"))
prefixed = environ.Env()
prefixed.prefix = "APP_"

print(env("DEBUG_LEVEL", default="0"), prefixed.int("PORT", default=80), prefixed.str("NAME", default=""))
# When neither key is set, the library follows the default without end.
with contextlib.suppress(RecursionError):
    print(prefixed.str("TITLE", default="$OLD_TITLE"))
with contextlib.suppress(RecursionError):
    print(env("HOST"))
