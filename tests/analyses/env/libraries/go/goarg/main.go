// reads: HTTP_PORT LOGLEVEL TOKEN SERVE_ADDR APP_WORKERS APP_POOL REGISTERED
// ignores: PORT LOG_LEVEL UNTAGGED ENVIRONMENT HIDDEN WORKERS POOL OFF
package main

import (
	"fmt"
	"os"

	"github.com/alexflint/go-arg"
)

type shared struct {
	Token string `arg:"-t, env:TOKEN"`
}

type Serve struct {
	Addr string `arg:"positional,env:SERVE_ADDR"`
}

type Options struct {
	shared
	Port        int    `arg:"--port,env:HTTP_PORT" default:"80"`
	LogLevel    string `arg:"env"`
	Untagged    string
	Environment string `arg:"--env"`
	hidden      string `arg:"env"`
	Serve       *Serve `arg:"subcommand:serve"`
}

type Workers struct {
	Workers int `arg:"env"`
}

var pool struct {
	Size int `arg:"env:POOL"`
}

var registered struct {
	Registered int `arg:"env"`
}

var off struct {
	Off int `arg:"env"`
}

func parse(config arg.Config, targets ...any) {
	parser, _ := arg.NewParser(config, targets...)
	parser.Parse(nil)
}

func main() {
	os.Args = []string{"app", "serve"}
	var options Options
	arg.Register(&registered)
	arg.MustParse(&options)
	var workers Workers
	parse(arg.Config{EnvPrefix: "APP_"}, &workers, &pool)
	parse(arg.Config{IgnoreEnv: true}, &off)
	fmt.Println(options.shared, options.Port, options.LogLevel, options.Untagged, options.Environment, options.hidden)
	fmt.Println(*options.Serve, workers, pool, registered, off)
}
