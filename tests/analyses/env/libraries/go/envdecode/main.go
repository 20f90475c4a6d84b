// reads: PORT DB_HOST
// ignores: UNTAGGED HIDDEN strict
package main

import (
	"fmt"

	"github.com/joeshaw/envdecode"
)

type Database struct {
	Host string `env:"DB_HOST"`
}

type Config struct {
	Port     int `env:"PORT,strict,default=80"`
	Untagged string
	hidden   string `env:"HIDDEN"`
	Database *Database
}

func main() {
	config := Config{Database: &Database{}}
	envdecode.MustDecode(&config)
	fmt.Println(config.Port, config.Untagged, config.hidden, *config.Database)
}
