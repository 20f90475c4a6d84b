// reads: APP_MAX_AGE APP_DB__POOL_SIZE
// templates: APP_{?}
// ignores: APP_DB_POOL_SIZE APP_MAXAGE APP_UNLOADED MAX_AGE
package main

import (
	"fmt"
	"strings"

	"github.com/knadh/koanf/providers/env/v2"
	"github.com/knadh/koanf/v2"
)

const prefix = "APP_"

type Config struct {
	MaxAge   int `koanf:"max_age"`
	Database struct {
		PoolSize int `koanf:"pool_size"`
	} `koanf:"db"`
}

func rename(key, value string) (string, any) {
	key = strings.ReplaceAll(strings.ToLower(strings.TrimPrefix(key, prefix)), "__", ".")
	return key, value
}

func main() {
	k := koanf.New(".")
	k.Load(env.Provider(".", env.Opt{Prefix: prefix, TransformFunc: rename}), nil)
	var config Config
	k.Unmarshal("", &config)
	fmt.Println(config, koanf.New(".").String("unloaded"))
}
