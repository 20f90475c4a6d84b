// reads: PORT HTTP_PORT DB_HOST LEFT_OVER
// ignores: UNTAGGED POOL default
package main

import (
	"fmt"

	env "github.com/Netflix/go-env"
)

type Pool struct {
	Size int `env:"POOL"`
}

type Config struct {
	Port     int `env:"PORT,HTTP_PORT,default=80"`
	Untagged string
	Pool     *Pool
	Database struct {
		Host string `env:"DB_HOST,required=false"`
	}
}

func main() {
	config := Config{Pool: &Pool{}}
	rest, _ := env.UnmarshalFromEnviron(&config)
	fmt.Println(config.Port, config.Untagged, *config.Pool, config.Database, rest["LEFT_OVER"])
}
