package goalintinside

// Builds a term into a value. Building panics where the term does not fit, or where a constructor gives an error.

import (
	"bytes"
	"context"
	"encoding/hex"
	"fmt"
	"reflect"
	"sort"
	"strconv"
	"strings"
	"time"
)

func build(t term, want reflect.Type) reflect.Value {
	v := reflect.New(want).Elem()
	switch t.Kind {
	case "nil":
	case "bool":
		v.SetBool(t.Value == "True")
	case "int", "float":
		setNumber(v, t.Value)
	case "text", "bytes", "fixed":
		data, _ := hex.DecodeString(t.Value)
		v.Set(reflect.ValueOf(string(data)).Convert(want))
	case "box":
		v.Set(build(t.Parts[0], typeNamed(t.Parts[0].Type)))
	case "pointer":
		v.Set(build(t.Parts[0], want.Elem()).Addr())
	case "deref":
		v.Set(build(t.Parts[0], reflect.PtrTo(want)).Elem())
	case "list":
		v.Set(reflect.MakeSlice(want, len(t.Parts), len(t.Parts)))
		fallthrough
	case "record":
		fill(v, t.Parts)
	case "map":
		v.Set(reflect.MakeMap(want))
		for _, pair := range t.Parts {
			v.SetMapIndex(build(pair.Parts[0], want.Key()), build(pair.Parts[1], want.Elem()))
		}
	case "code":
		if named, known := functions[t.Value]; known {
			v.Set(named.value)
		} else {
			v.Set(reflect.MakeFunc(want, func([]reflect.Value) []reflect.Value {
				return []reflect.Value{reflect.Zero(types["error"])}[:want.NumOut()]
			}))
		}
	default:
		v.Set(object(t))
	}
	return v
}

func setNumber(v reflect.Value, text string) {
	var err error
	switch kind := v.Kind(); {
	case kind >= reflect.Int && kind <= reflect.Int64:
		var n int64
		n, err = strconv.ParseInt(text, 10, v.Type().Bits())
		v.SetInt(n)
	case kind >= reflect.Uint && kind <= reflect.Uint64:
		var n uint64
		n, err = strconv.ParseUint(text, 10, v.Type().Bits())
		v.SetUint(n)
	default:
		var n float64
		n, err = strconv.ParseFloat(text, v.Type().Bits())
		v.SetFloat(n)
	}
	if err != nil {
		panic(err)
	}
}

func fill(v reflect.Value, parts []term) {
	for i, part := range parts {
		if v.Kind() != reflect.Struct {
			v.Index(i).Set(build(part, v.Type().Elem()))
		} else if v.NumField() == len(parts) && v.Type().Field(i).Name == part.Name {
			field(v, i).Set(build(part, v.Field(i).Type()))
		} else {
			panic(fmt.Sprint(v.Type(), " has other fields"))
		}
	}
}

// object gives the result of a call, after the steps of its history if it has one.
func object(t term) reflect.Value {
	if t.Kind == "call" {
		results := invoke(t.Value, arguments(t, nil))
		if len(results) == 2 && !results[1].IsNil() {
			panic(fmt.Sprint(t.Value, " gives an error: ", results[1]))
		}
		return results[0]
	}
	v := object(t.Parts[0])
	for _, step := range t.Parts[1:] {
		if step.Kind == "assign" {
			f := v.Elem().FieldByName(step.Value)
			f.Set(build(step.Parts[0], f.Type()))
		} else {
			invoke(step.Value, arguments(step, []reflect.Value{v}))
		}
	}
	return v
}

// arguments builds the arguments of a call that follow the given ones.
func arguments(call term, given []reflect.Value) []reflect.Value {
	callee, known := functions[call.Value]
	if !known || callee.value.Type().NumIn() != len(given)+len(call.Parts) {
		panic(call.Value + " is missing, or has other parameters")
	}
	for _, part := range call.Parts {
		given = append(given, build(part, callee.value.Type().In(len(given))))
	}
	return given
}

func invoke(name string, arguments []reflect.Value) []reflect.Value {
	callee := functions[name].value
	if callee.Type().IsVariadic() {
		return callee.CallSlice(arguments)
	}
	return callee.Call(arguments)
}

// examples are the plain values that a parameter's type picks from.
var examples = []interface{}{"abc", strings.NewReader("abc"), new(bytes.Buffer), context.Background(), time.Unix(1e9, 0)}

// plainCall gives a call with plain arguments. An object that a test made is better than any other of its type.
func plainCall(name string, objects []term, depth int) term {
	callee := functions[name]
	call := term{Kind: "call", Value: name}
	for i, parameter := range callee.parameters {
		call.Parts = append(call.Parts, plain(callee.value.Type().In(i), objects, depth).named(parameter))
	}
	return call
}

func plain(t reflect.Type, objects []term, depth int) term {
	made := term{Kind: "nil", Type: t.String()}
	for _, each := range objects {
		if each.Type == made.Type {
			return each
		} else if each.Type == "*"+made.Type {
			return term{Kind: "deref", Type: made.Type, Parts: []term{each}}
		}
	}
	for _, each := range examples {
		if reflect.TypeOf(each).AssignableTo(t) {
			v := reflect.New(t).Elem()
			v.Set(reflect.ValueOf(each))
			return (&encoder{room: mostParts}).encode(v)
		}
	}
	if depth == 0 {
		return made
	}
	if name := constructorOf(t); name != "" {
		call := plainCall(name, objects, depth-1)
		call.Type = made.Type
		return call
	}
	inner := func(t reflect.Type) term { return plain(t, objects, depth-1) }
	switch kind := t.Kind(); {
	case kind == reflect.Bool:
		made.Kind, made.Value = "bool", "True"
	case kind >= reflect.Int && kind <= reflect.Uint64:
		made.Kind, made.Value = "int", "2"
	case kind == reflect.Float32 || kind == reflect.Float64:
		made.Kind, made.Value = "float", "2.5"
	case kind == reflect.String:
		made.Kind, made.Value = "text", hex.EncodeToString([]byte("abc"))
	case isBytes(t):
		made.Kind, made.Value = "bytes", hex.EncodeToString([]byte("abc"))
	case kind == reflect.Slice:
		made.Kind, made.Parts = "list", []term{inner(t.Elem()), inner(t.Elem())}
	case kind == reflect.Map:
		made.Kind, made.Parts = "map", []term{{Kind: "pair", Parts: []term{inner(t.Key()), inner(t.Elem())}}}
	case kind == reflect.Ptr:
		made.Kind, made.Parts = "pointer", []term{inner(t.Elem())}
	case kind == reflect.Struct && (t.PkgPath() == ownPackage || !hasPrivateFields(t)):
		made.Kind = "record"
		for i := 0; i < t.NumField(); i++ {
			made.Parts = append(made.Parts, inner(t.Field(i).Type).named(t.Field(i).Name))
		}
	}
	return made
}

// constructorOf gives the first by name of the package's functions New… and new… that make such a value.
func constructorOf(t reflect.Type) string {
	var names []string
	for name, each := range functions {
		kind := each.value.Type()
		fits := kind.NumOut() == 1 || kind.NumOut() == 2 && kind.Out(1).String() == "error"
		isOwn := strings.Contains(t.String(), ".") && !strings.Contains(name, ".")
		if fits && isOwn && kind.Out(0) == t && strings.HasPrefix(strings.ToLower(name), "new") {
			names = append(names, name)
		}
	}
	sort.Strings(names)
	return append(names, "")[0]
}
