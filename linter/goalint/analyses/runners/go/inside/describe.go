package goalintinside

// A kept test gets a copy of these functions.

import (
	"fmt"
	"reflect"
	"sort"
	"strings"
)

// standInDescribe gives what a caller can see of values, without addresses or a float's last digits.
func standInDescribe(values ...interface{}) string {
	var texts []string
	for _, value := range values {
		texts = append(texts, standInText(reflect.ValueOf(value), 8))
	}
	return strings.Join(texts, ", ")
}

func standInText(v reflect.Value, depth int) string {
	if !v.IsValid() || (v.Kind() == reflect.Ptr || v.Kind() == reflect.Interface) && v.IsNil() {
		return "nil"
	}
	var texts []string
	if v.CanInterface() && v.Kind() != reflect.Interface {
		switch value := v.Interface().(type) {
		case error:
			return fmt.Sprintf("error %q", value)
		case fmt.Stringer:
			if v.Kind() == reflect.Ptr || v.Kind() == reflect.Struct || v.Kind() == reflect.Array {
				return fmt.Sprintf("%q", value)
			}
		}
	}
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		return fmt.Sprint(v.Bool())
	case kind >= reflect.Int && kind <= reflect.Int64:
		return fmt.Sprint(v.Int())
	case kind >= reflect.Uint && kind <= reflect.Uint64:
		return fmt.Sprint(v.Uint())
	case kind == reflect.Float32 || kind == reflect.Float64:
		return fmt.Sprintf("%.12g", v.Float())
	case kind == reflect.String:
		return fmt.Sprintf("%q", v.String())
	case kind == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		return fmt.Sprintf("%q", v.Bytes())
	case depth == 0:
	case kind == reflect.Ptr || kind == reflect.Interface:
		return standInText(v.Elem(), depth-1)
	case kind == reflect.Slice || kind == reflect.Array:
		for i := 0; i < v.Len() && i < 200; i++ {
			texts = append(texts, standInText(v.Index(i), depth-1))
		}
		return "[" + strings.Join(texts, ", ") + "]"
	case kind == reflect.Map:
		for _, key := range v.MapKeys() {
			texts = append(texts, standInText(key, depth-1)+": "+standInText(v.MapIndex(key), depth-1))
		}
	case kind == reflect.Struct:
		for i := 0; i < v.NumField(); i++ {
			if f := v.Type().Field(i); f.PkgPath == "" && !v.Field(i).IsZero() {
				texts = append(texts, f.Name+": "+standInText(v.Field(i), depth-1))
			}
		}
	}
	sort.Strings(texts)
	return "{" + strings.Join(texts, ", ") + "}"
}
