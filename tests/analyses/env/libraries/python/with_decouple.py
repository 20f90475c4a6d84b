# reads: APP_PORT APP_NAME
# ignores: PORT NAME
from decouple import Config, RepositoryEmpty, config

own = Config(RepositoryEmpty())

print(config("APP_PORT", default=80, cast=int), own("APP_NAME", default=""))
