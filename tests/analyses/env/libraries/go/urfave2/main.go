// reads: APP_PORT PORT APP_NAME
// ignores: APP_COLOUR NAME
package main

import (
	"fmt"
	"os"

	"github.com/urfave/cli/v2"
)

func prefixed(name string) []string { return []string{"APP_" + name} }

var flags = []cli.Flag{
	&cli.IntFlag{Name: "port", EnvVars: []string{"APP_PORT", "PORT"}},
	&cli.StringFlag{Name: "name", EnvVars: prefixed("NAME")},
	&cli.StringFlag{Name: "colour"},
}

func main() {
	app := &cli.App{Flags: flags, Action: func(c *cli.Context) error {
		fmt.Println(c.Int("port"), c.String("name"), c.String("colour"))
		return nil
	}}
	app.Run(os.Args)
}
