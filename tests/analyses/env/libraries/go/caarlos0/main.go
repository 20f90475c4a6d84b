// reads: APP_PORT APP_DB_HOST APP_DB_POOL_SIZE MAX_IDLE
// ignores: PORT APP_HOST APP_UNTAGGED DB_HOST MAXIDLE
package main

import (
	"fmt"

	"github.com/caarlos0/env/v11"
)

type Database struct {
	Host string `env:"HOST" envDefault:"localhost"`
	Pool int    `env:"POOL_SIZE"`
}

type Config struct {
	Port     int `env:"PORT"`
	Untagged string
	Database Database `envPrefix:"DB_"`
}

type ByName struct{ MaxIdle int }

func main() {
	var config Config
	env.ParseWithOptions(&config, env.Options{Prefix: "APP_"})
	named, _ := env.ParseAsWithOptions[ByName](env.Options{UseFieldNameByDefault: true})
	fmt.Printf("%+v %+v\n", config, named)
}
