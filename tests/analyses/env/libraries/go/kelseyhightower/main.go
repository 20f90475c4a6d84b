// reads: APP_PORT APP_MAX_IDLE_CONNS APP_LOGLEVEL APP_API_TOKEN API_TOKEN APP_DB_HOST APP_REGION
// ignores: PORT APP_MAXIDLECONNS APP_LOG_LEVEL APP_TOKEN APP_SKIPPED APP_HOST APP_SHARED_REGION
package main

import (
	"fmt"

	"github.com/kelseyhightower/envconfig"
)

type Shared struct{ Region string }

type Config struct {
	Shared
	Port         int
	MaxIdleConns int `split_words:"true"`
	LogLevel     string
	Token        string `envconfig:"api_token"`
	Skipped      string `ignored:"true"`
	DB           struct{ Host string }
}

func main() {
	var config Config
	envconfig.MustProcess("app", &config)
	fmt.Printf("%+v\n", config)
}
