"""A key that is renamed together with its variable or field is `renamed`. An unrelated new setting is not."""

import pytest


def python(name, use):
    return {
        "conf.py": f'import os\n{name} = os.getenv("APP_{name}")\n',
        "app.py": f"import conf\ndef run(job):\n {use}\n",
    }


def settings(name, use):
    head = (
        'from pydantic_settings import BaseSettings\nclass S(BaseSettings):\n model_config = {"env_prefix": "APP_"}\n'
    )
    return {"app.py": f"{head} {name}: int = 1\ndef run(job):\n s = S()\n {use}\n"}


def go(name, use):
    head = 'package main\nimport "github.com/caarlos0/env/v11"\n'
    kind = f'type C struct {{\n{name} int `env:"APP_{name.upper()}"`\n}}\n'
    return {"go.mod": "module a\n", "main.go": f"{head}{kind}func main() {{\nvar c C\nenv.Parse(&c)\n{use}\n}}\n"}


def shell(name, use):
    return {"run.sh": f'#!/bin/sh\n{name}="${{APP_{name.upper()}:-3}}"\n{use}\n'}


def flag(name):
    head = 'package main\nimport ("github.com/spf13/viper"; "flag")\nfunc main() {\nviper.AutomaticEnv()\n'
    return {"main.go": f'{head}flag.String("{name.lower()}",\nviper.GetString("APP_{name}"),\n"")\n}}\n'}


RENAMED = [
    (flag("WAIT"), flag("START_WAIT")),
    (python("WAIT", "job.sleep(conf.WAIT)"), python("PAUSE", "job.sleep(conf.PAUSE)")),
    (python("WAIT", "job.sleep(conf.WAIT)"), python("WAIT_MS", "n = conf.WAIT_MS / 1000\n job.sleep(n)")),
    (python("WAIT", "job.go(wait=conf.WAIT)"), python("PAUSE", "job.go(wait=int(conf.PAUSE))")),
    (python("WAIT", "if conf.WAIT:\n  job.sleep()"), python("PAUSE", "if conf.PAUSE:\n  job.sleep()")),
    (settings("wait", "job.sleep(s.wait)"), settings("pause", "job.sleep(s.pause)")),
    (go("Wait", "sleep(c.Wait)"), go("Pause", "sleep(c.Pause)")),
    (shell("wait", 'sleep "$wait"'), shell("pause", 'sleep "$pause"')),
    (shell("wait", 'curl --wait "$wait"'), shell("pause", 'curl --wait "$pause"')),
]
UNRELATED = [
    (flag("WAIT"), flag("COLOUR")),
    (python("WAIT", "job.sleep(conf.WAIT)"), python("COLOUR", "job.paint(conf.COLOUR)")),
    (python("WAIT", "job.sleep(conf.WAIT)"), python("WAIT_LOG", "job.open(conf.WAIT_LOG)")),
    (python("WAIT", "job.go(wait=conf.WAIT)"), python("COLOUR", "job.go(colour=conf.COLOUR)")),
    (python("WAIT", "print(conf.WAIT)"), python("COLOUR", "print(conf.COLOUR)")),
    (python("WAIT", "if conf.WAIT:\n  job.sleep()"), python("COLOUR", "if conf.COLOUR:\n  job.paint()")),
    (
        settings("wait", "print(s.wait)\n job.sleep(s.wait)"),
        settings("colour", "print(s.colour)\n job.paint(s.colour)"),
    ),
    (go("Wait", "log.Println(c.Wait)\nsleep(c.Wait)"), go("Colour", "log.Println(c.Colour)\npaint(c.Colour)")),
    (shell("wait", 'curl --wait "$wait"'), shell("colour", 'curl --colour "$colour"')),
    (shell("wait", 'echo "$wait"\nsleep "$wait"'), shell("colour", 'echo "$colour"\npaint "$colour"')),
]


@pytest.mark.parametrize(("base", "head"), RENAMED + UNRELATED)
def test_the_status(repo, base, head):
    before = repo.commit(base)
    repo.commit(head)

    keys = repo.check("--base", before, "--removed", "APP_WAIT").json["keys"]
    assert keys["APP_WAIT"]["status"] == ("renamed" if (base, head) in RENAMED else "gone")
