// reads: APP_PORT APP_NAME APP_STEPS
// ignores: PORT PLAIN
package main

import (
	"fmt"

	"gopkg.in/alecthomas/kingpin.v2"
)

var (
	port  = kingpin.Flag("port", "").Envar("APP_PORT").Int()
	plain = kingpin.Flag("plain", "").String()
	name  = option("name", "NAME")
	steps = kingpin.Command("run", "").Default().Flag("steps", "").Envar("APP_STEPS").Int()
)

func option(flag, key string) *string { return kingpin.Flag(flag, "").Envar("APP_" + key).String() }

func main() {
	kingpin.Parse()
	fmt.Println(*port, *plain, *name, *steps)
}
