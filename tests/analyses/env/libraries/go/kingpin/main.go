// reads: TOKEN MY_APP_DRY_RUN MY_APP_WEB_LISTEN MY_APP_STEPS TARGET OLD_NAME MY_APP_LOG_LEVEL
// ignores: MY_APP_TOKEN MY_APP_SECRET MY_APP_RUN_STEPS MY_APP_TARGET MY_APP_PLAIN OTHER_PLAIN
package main

import (
	"fmt"

	"github.com/alecthomas/kingpin/v2"
)

type flagGroup interface {
	Flag(name, help string) *kingpin.FlagClause
}

var app = kingpin.New("my-app", "").Version("1").DefaultEnvars()

func logFlag(group flagGroup, name string) *string { return group.Flag("log."+name, "").String() }

func main() {
	token := app.Flag("token", "").Short('t').Default("none").Envar("TOKEN").String()
	dry := app.Flag("dry-run", "").String()
	listen := app.Flag("web.listen", "").String()
	secret := app.Flag("secret", "").NoEnvar().String()
	old := app.Flag("old", "").OverrideDefaultFromEnvar("OLD_NAME").String()
	level := logFlag(app, "level")
	run := app.Command("run", "").Default()
	steps := run.Flag("steps", "").Int()
	target := run.Arg("target", "").Envar("TARGET").String()
	app.Parse(nil)

	other := kingpin.New("other", "")
	plain := other.Flag("plain", "").String()
	other.Parse(nil)
	fmt.Println(*token, *dry, *listen, *secret, *old, *level, *steps, *target, *plain)
}
