// reads: APP_PORT APP_DB_HOST APP_LOG_LEVEL APP_CACHE_SIZE APP_POOL_IDLE
// templates: APP_{?}
// ignores: PORT APP_DB__HOST APP_MAX_AGE APP_SIZE
package main

import (
	"fmt"
	"strings"

	"github.com/knadh/koanf/providers/env"
	"github.com/knadh/koanf/v2"
)

var k = koanf.New(".")

type Pool struct {
	Idle string
}

func level(from *koanf.Koanf, name string) string { return from.String(name + ".level") }

func main() {
	k.Load(env.Provider("APP_", ".", func(s string) string {
		return strings.Replace(strings.ToLower(strings.TrimPrefix(s, "APP_")), "_", ".", -1)
	}), nil)
	var pool Pool
	k.Unmarshal("pool", &pool)
	fmt.Println(k.Int("port"), k.String("db.host"), level(k, "log"), k.Cut("cache").Int("size"), k.Int("max_age"), pool)
}
