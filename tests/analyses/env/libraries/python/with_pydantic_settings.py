# reads: APP_PORT APP_REGION SERVICE_TOKEN APP_OLD_NAME NAME APP_DB__HOST APP_DB
# ignores: PORT APP_TOKEN APP_SERVICE_TOKEN APP_DB_HOST APP_HOST APP_LIMIT
from typing import ClassVar

from pydantic import AliasChoices, BaseModel, Field, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict


class Database(BaseModel):
    host: str = "localhost"


class Shared(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="APP_", env_nested_delimiter="__")
    region: str = "none"


class Settings(Shared):
    limit: ClassVar[int] = 1
    port: int = 80
    token: str = Field("", alias="SERVICE_TOKEN")
    name: str = Field("", validation_alias=AliasChoices("NAME", "APP_OLD_NAME"))
    db: Database = Database()


try:
    print(Settings().model_dump())
except ValidationError as error:
    print(error)
