// reads: HTTP_PORT APP_LOG_LEVEL DB_HOST APP_DB_POOL_SIZE
// ignores: APP_PORT LOG_LEVEL HOST APP_SECRET
package main

import (
	"fmt"

	"github.com/alecthomas/kong"
)

type Database struct {
	Host string `env:"HOST"`
}

type Pool struct{ PoolSize int }

var cli struct {
	Port     int `env:"HTTP_PORT"`
	LogLevel string
	Secret   string   `env:"-"`
	Database Database `embed:"" envprefix:"DB_"`
	Pool     Pool     `embed:"" prefix:"db-"`
}

func main() {
	kong.Parse(&cli, kong.DefaultEnvars("APP"))
	fmt.Printf("%+v\n", cli)
}
