package goalintinside

import (
	"fmt"
	"reflect"
	"sort"
	"strings"
)

const mostObjects, longestState = 300, 8000

// A state describes values with all their fields, and each object once.
type state struct {
	seen    map[uintptr]bool
	private bool
}

// stateOf is empty if the values have no unexported field.
func stateOf(values []interface{}) string {
	s := &state{seen: map[uintptr]bool{}}
	if text := s.text(reflect.ValueOf(values), 24); s.private {
		return fmt.Sprintf("%.*s", longestState, text)
	}
	return ""
}

func (s *state) text(v reflect.Value, depth int) string {
	var texts []string
	switch kind := v.Kind(); {
	case depth == 0 || len(s.seen) > mostObjects || kind == reflect.Ptr && s.seen[v.Pointer()]:
		return "…"
	case kind == reflect.Ptr && !v.IsNil():
		s.seen[v.Pointer()] = true
		return s.text(v.Elem(), depth-1)
	case kind == reflect.Interface && !v.IsNil():
		return s.text(v.Elem(), depth-1)
	case (kind == reflect.Slice || kind == reflect.Array) && !isBytes(v.Type()):
		for i := 0; i < v.Len() && i < 100; i++ {
			texts = append(texts, s.text(v.Index(i), depth-1))
		}
	case kind == reflect.Map:
		keys := v.MapKeys()
		sort.Slice(keys, func(i, j int) bool { return standInText(keys[i], 2) < standInText(keys[j], 2) })
		for _, key := range keys {
			texts = append(texts, standInText(key, 2)+": "+s.text(v.MapIndex(key), depth-1))
		}
	case kind == reflect.Struct && v.Type().PkgPath() == ownPackage:
		for i := 0; i < v.NumField(); i++ {
			if f := v.Type().Field(i); !v.Field(i).IsZero() {
				s.private = s.private || f.PkgPath != ""
				texts = append(texts, f.Name+": "+s.text(v.Field(i), depth-1))
			}
		}
	default:
		return standInText(v, 2)
	}
	return "{" + strings.Join(texts, ", ") + "}"
}
