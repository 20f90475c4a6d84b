// reads: APP_PORT APP_DB_HOST NAME
// ignores: PORT APP_HOST APP_UNTAGGED APP_NAME
package main

import (
	"context"
	"fmt"

	"github.com/sethvargo/go-envconfig"
)

type Database struct {
	Host string `env:"HOST, default=localhost"`
}

type Config struct {
	Port     int `env:"PORT"`
	Untagged string
	Database Database `env:", prefix=DB_"`
}

type Plain struct {
	Name string `env:"NAME"`
}

func main() {
	var config Config
	var plain Plain
	lookuper := envconfig.PrefixLookuper("APP_", envconfig.OsLookuper())
	envconfig.ProcessWith(context.Background(), &envconfig.Config{Target: &config, Lookuper: lookuper})
	envconfig.Process(context.Background(), &plain)
	fmt.Printf("%+v %+v\n", config, plain)
}
