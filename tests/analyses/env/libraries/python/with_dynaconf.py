# reads: APP_RETRIES APP_NAME APP_DB__HOST APP_DB__PORT APP_LEVEL APP_DEBUG APP_CALLED RAW_TOKEN BARE_KEY
# templates: APP_{?} DYNACONF_{?} {?}
# ignores: RETRIES APP_DB_HOST APP_GET APP_UPPER APP_BARE_KEY APP_UNASKED
from dynaconf import Dynaconf

defaults = {"DB": {"HOST": "", "PORT": 0}, "NAME": "", "LEVEL": "", "DEBUG": 0}
settings = Dynaconf(envvar_prefix="APP", **defaults)
bare = Dynaconf(envvar_prefix=False)


def level():
    return str(settings.level).upper()


if settings.DEBUG:
    print("debugging")
print(settings.get("retries", 3), settings["NAME"], settings.db.host, settings.get("db.port"), level())
print(settings("called", 0), settings.get_environ("raw_token"), bare.get("bare_key"))
