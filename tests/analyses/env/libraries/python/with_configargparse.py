# reads: TOKEN APP_DRY_RUN APP_LOG_LEVEL DB_HOST APP_POOL STEPS FROM_TABLE
# ignores: APP_TOKEN APP_N APP_SIMULATE APP_CONFIG APP_TARGET APP_PLAIN APP_UNPREFIXED APP_OTHER APP_HOST
import argparse

import configargparse


def option(group, *flags, **settings):
    group.add_argument(*flags, **settings)


parser = configargparse.ArgParser(auto_env_var_prefix="app_")
parser.add("--token", env_var="TOKEN")
parser.add("-n", "--dry-run", "--simulate")
parser.add("--config", is_config_file=True)
parser.add_argument_group("log").add_argument("--log-level")
option(parser, "--host", env_var="DB_HOST")
option(parser, "--pool")
table = {"env_var": "FROM_TABLE"}
parser.add_argument("--table", **table)
run = parser.add_subparsers().add_parser("run")
run.add_argument("--steps", env_var="STEPS")
run.add_argument("--unprefixed")
run.add_argument("target", nargs="?")

plain = argparse.ArgumentParser()
plain.add_argument("--plain")
seen = set()
seen.add("--other")

print(parser.parse_args(["run"]), plain.parse_args([]))
