// reads: APP_PORT HTTP_PORT DB_HOST
// ignores: HOST PORT UNTAGGED
package main

import (
	"fmt"

	"github.com/ilyakaznacheev/cleanenv"
)

type Database struct {
	Host string `env:"HOST" env-default:"localhost"`
}

type Config struct {
	Port     int `env:"APP_PORT,HTTP_PORT"`
	Untagged string
	Database Database `env-prefix:"DB_"`
}

func main() {
	var config Config
	cleanenv.ReadEnv(&config)
	fmt.Printf("%+v\n", config)
}
