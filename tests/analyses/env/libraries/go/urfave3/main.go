// reads: APP_PORT PORT
// ignores: APP_COLOUR
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/urfave/cli/v3"
)

func main() {
	command := &cli.Command{
		Flags: []cli.Flag{
			&cli.IntFlag{Name: "port", Sources: cli.EnvVars("APP_PORT", "PORT")},
			&cli.StringFlag{Name: "colour"},
		},
		Action: func(_ context.Context, c *cli.Command) error {
			fmt.Println(c.Int("port"), c.String("colour"))
			return nil
		},
	}
	command.Run(context.Background(), os.Args)
}
