// reads: PORT TOKEN STORE_PATH STORE_BOLT_TIMEOUT LEVEL ADDR EXTRA STEPS
// ignores: NO_FLAG_NAME PATH BOLT_TIMEOUT LOG_LEVEL SERVE_ADDR SKIPPED
package main

import (
	"fmt"

	"github.com/jessevdk/go-flags"
)

type shared struct {
	Token string `short:"t" env:"TOKEN"`
}

type Store struct {
	Path string `long:"path" env:"PATH"`
	Bolt struct {
		Timeout int `long:"timeout" env:"TIMEOUT"`
	} `group:"bolt" namespace:"bolt" env-namespace:"BOLT"`
}

type Options struct {
	shared
	Port    int    `long:"port" env:"PORT"`
	NoName  string `env:"NO_FLAG_NAME"`
	Skipped string `long:"skipped" env:"SKIPPED" no-flag:"true"`
	Store   Store  `group:"store" namespace:"store" env-namespace:"STORE"`
	Log     struct {
		Level string `long:"level" env:"LEVEL"`
	} `env-namespace:"LOG"`
	Serve struct {
		Addr string `long:"addr" env:"ADDR"`
	} `command:"serve"`
}

type Extra struct {
	Extra int `long:"extra" env:"EXTRA"`
}

type Migrate struct {
	Steps int `long:"steps" env:"STEPS"`
}

func main() {
	var options Options
	var extra Extra
	migrate := &Migrate{}
	parser := flags.NewParser(&options, flags.Default)
	parser.SubcommandsOptional = true
	command, _ := parser.AddCommand("migrate", "", "", migrate)
	command.AddGroup("extra", "", &extra)
	parser.Parse()
	fmt.Println(options, extra, *migrate)
}
