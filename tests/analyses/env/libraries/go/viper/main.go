// reads: APP_PORT APP_DB_HOST APP_LOG_LEVEL LEGACY_TOKEN OTHER_NAME APP_COLOUR SAVED_RETRIES SAVED_TIMEOUT
// ignores: PORT APP_DB.HOST APP_TOKEN APP_NAME OTHER_PORT OTHER_COLOUR APP_COLOR SAVED_WAIT
package main

import (
	"fmt"
	"os"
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
	v.RegisterAlias("color", "colour")
	fmt.Println(v.GetString("color"))

	saved := viper.New()
	saved.SetEnvPrefix("saved")
	saved.AutomaticEnv()
	saved.SetDefault("retries", 3)
	saved.RegisterAlias("wait", "timeout")
	saved.SetConfigType("json")
	saved.WriteConfigTo(os.Stdout)

	viper.SetEnvPrefix("other")
	viper.BindEnv("name")
	viper.BindEnv("token", "LEGACY_TOKEN")
	fmt.Println(viper.GetString("name"), viper.GetString("token"), viper.GetString("colour"))
}
