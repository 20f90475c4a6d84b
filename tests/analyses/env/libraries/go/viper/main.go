// reads: APP_PORT APP_DB_HOST APP_LOG_LEVEL LEGACY_TOKEN OTHER_NAME
// ignores: PORT APP_DB.HOST APP_TOKEN APP_NAME OTHER_PORT OTHER_COLOUR
package main

import (
	"fmt"
	"strings"

	"github.com/spf13/viper"
)

func level(v *viper.Viper, name string) string { return v.GetString(name + ".level") }

func main() {
	v := viper.New()
	v.SetEnvPrefix("app")
	v.SetEnvKeyReplacer(strings.NewReplacer(".", "_"))
	v.AutomaticEnv()
	fmt.Println(v.GetInt("port"), v.GetString("db.host"), level(v, "log"))

	viper.SetEnvPrefix("other")
	viper.BindEnv("name")
	viper.BindEnv("token", "LEGACY_TOKEN")
	fmt.Println(viper.GetString("name"), viper.GetString("token"), viper.GetString("colour"))
}
