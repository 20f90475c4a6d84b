package goalintinside

// A type travels as its Go source. One that a test declares is spelt as what it is made of, such as
// `struct { Port int "env:\"PORT\"" }`, since neither the base's binary nor a kept test has its name.

import (
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"
)

var types = map[string]reflect.Type{}

// AddType makes a type known by name, given a nil pointer to it.
func AddType(pointer interface{}) {
	addType(reflect.TypeOf(pointer))
}

func addType(t reflect.Type) {
	if _, known := types[t.String()]; known {
		return
	}
	types[t.String()] = t
	switch t.Kind() {
	case reflect.Ptr, reflect.Slice, reflect.Array, reflect.Map:
		addType(t.Elem())
	case reflect.Func:
		for _, each := range parametersOf(t) {
			addType(each)
		}
		for i := 0; i < t.NumOut(); i++ {
			addType(t.Out(i))
		}
	}
}

// spelt panics on a test's type that has methods or unexported fields, or that holds itself.
func spelt(t reflect.Type, depth int) string {
	isOwn := strings.TrimSuffix(t.PkgPath(), "_test") == ownPackage && t.Kind() != reflect.Interface
	if types[t.String()] == t || t.Name() != "" && !isOwn {
		return t.String()
	}
	if depth == 0 || t.Name() != "" && (reflect.PtrTo(t).NumMethod() > 0 || hasPrivateFields(t)) {
		panic(t.String() + " is a type that only the tests have")
	}
	switch t.Kind() {
	case reflect.Ptr:
		return "*" + spelt(t.Elem(), depth-1)
	case reflect.Slice:
		return "[]" + spelt(t.Elem(), depth-1)
	case reflect.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), spelt(t.Elem(), depth-1))
	case reflect.Map:
		return fmt.Sprintf("map[%s]%s", spelt(t.Key(), depth-1), spelt(t.Elem(), depth-1))
	case reflect.Struct:
		var fields []string
		for i := 0; i < t.NumField(); i++ {
			f := t.Field(i)
			fields = append(fields, fmt.Sprintf("%s %s %q; ", f.Name, spelt(f.Type, depth-1), f.Tag))
		}
		return "struct{ " + strings.Join(fields, "") + "}"
	case reflect.Func, reflect.Chan, reflect.Interface:
		return t.String()
	}
	return t.Kind().String()
}

var leading = regexp.MustCompile(`^(\*|\[\d*\]|map\[|struct\{ |interface \{\}|[\w.]+)`)
var tag = regexp.MustCompile(`^ ("(\\.|[^"\\])*"); `)

// typeNamed is the inverse of spelt.
func typeNamed(text string) reflect.Type {
	if types[text] == nil {
		types[text], _ = parsed(text)
	}
	return types[text]
}

// parsed gives the type that the text begins with, and the rest of the text.
func parsed(text string) (t reflect.Type, rest string) {
	word := leading.FindString(text)
	switch rest = text[len(word):]; {
	case word == "map[":
		key, rest := parsed(rest)
		t, rest = parsed(rest[1:])
		return reflect.MapOf(key, t), rest
	case word == "struct{ ":
		var fields []reflect.StructField
		for rest[0] != '}' {
			name := rest[:strings.Index(rest, " ")]
			t, rest = parsed(rest[len(name)+1:])
			found := tag.FindStringSubmatch(rest)
			label, _ := strconv.Unquote(found[1])
			fields, rest = append(fields, reflect.StructField{Name: name, Type: t, Tag: reflect.StructTag(label)}), rest[len(found[0]):]
		}
		return reflect.StructOf(fields), rest[1:]
	case word == "*":
		t, rest = parsed(rest)
		return reflect.PtrTo(t), rest
	case strings.HasPrefix(word, "["):
		t, rest = parsed(rest)
		if length, err := strconv.Atoi(strings.Trim(word, "[]")); err == nil {
			return reflect.ArrayOf(length, t), rest
		}
		return reflect.SliceOf(t), rest
	case types[word] == nil:
		panic("it needs a value of " + text + ", which only the tests can make")
	}
	return types[word], rest
}
