package goalintinside

// A value is encoded by the calls that made it where those were seen, so that its invariants hold when it is built
// again, and otherwise field by field. Encoding panics on what cannot be built, such as a channel.

import (
	"encoding/hex"
	"fmt"
	"path/filepath"
	"reflect"
	"sort"
	"strconv"
	"unsafe"
)

const mostParts, longestText, mostSteps = 600, 5000, 30

// An origin is the call that made a value, and the steps that a test took with it since.
type origin struct {
	value    reflect.Value
	call     term
	result   reflect.Type
	steps    []term
	exported map[string]string
	reached  bool
}

var origins = map[string]*origin{}

// identity tells a value from all others: a pointer or closure by its address, and a struct by its bytes.
func identity(v reflect.Value) string {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	if !v.IsValid() || v.IsZero() || !(v.Kind() == reflect.Ptr || v.Kind() == reflect.Func || hasPrivateFields(v.Type())) {
		return ""
	}
	return v.Type().String() + memory(v)
}

func memory(v reflect.Value) string {
	size := v.Type().Size()
	return string((*[1 << 24]byte)(unsafe.Pointer(addressable(v).UnsafeAddr()))[:size:size])
}

// exportedFields calls visit with each exported field of the struct that v points to.
func exportedFields(v reflect.Value, visit func(string, reflect.Value)) {
	if v.Kind() != reflect.Ptr || v.Elem().Kind() != reflect.Struct {
		return
	}
	for i := 0; i < v.Elem().NumField(); i++ {
		if f := v.Elem().Type().Field(i); f.PkgPath == "" {
			visit(f.Name, v.Elem().Field(i))
		}
	}
}

func (o *origin) noteFields() {
	exportedFields(o.value, func(name string, f reflect.Value) { o.exported[name] = memory(f) })
}

type encoder struct {
	room    int
	reached bool
}

// history gives the origin's term, with an assignment for each exported field that was set since the last call.
func (e *encoder) history(o *origin) term {
	exportedFields(o.value, func(name string, f reflect.Value) {
		if o.exported[name] != memory(f) {
			o.exported[name] = memory(f)
			attempt(func() {
				value := (&encoder{room: mostParts}).encode(f)
				o.steps = append(o.steps, term{Kind: "assign", Value: name, Parts: []term{value}})
			})
		}
	})
	whole := o.call
	if len(o.steps) > 0 {
		whole = term{Kind: "history", Type: o.call.Type, Parts: append([]term{o.call}, o.steps...)}
	}
	if e.room -= whole.size(); e.room < 0 {
		panic("too large")
	}
	e.reached = e.reached || o.reached
	return whole
}

func (e *encoder) encode(v reflect.Value) term {
	t := v.Type()
	made := term{Type: spelt(t, 6)}
	if e.room--; e.room < 0 || (t.Kind() == reflect.String || isBytes(t)) && v.Len() > longestText {
		panic("too large")
	}
	if o := origins[identity(v)]; o != nil && o.result.AssignableTo(t) {
		return e.history(o)
	} else if o != nil && o.result == reflect.PtrTo(t) {
		return term{Kind: "deref", Type: made.Type, Parts: []term{e.history(o)}}
	}
	switch t.Kind() {
	case reflect.Bool:
		made.Kind, made.Value = "bool", map[bool]string{true: "True", false: "False"}[v.Bool()]
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		made.Kind, made.Value = "int", strconv.FormatInt(v.Int(), 10)
	case reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		made.Kind, made.Value = "int", strconv.FormatUint(v.Uint(), 10)
	case reflect.Float32, reflect.Float64:
		made.Kind, made.Value = "float", strconv.FormatFloat(v.Float(), 'g', -1, t.Bits())
	case reflect.String:
		if content, isFile := fileContent(v.String()); isFile && t.PkgPath() == "" {
			call := e.libraryCall("standInHolding", []interface{}{"", content})
			call.Parts[0].Kind, call.Parts[0].Value = "fixed", hex.EncodeToString([]byte("file"+filepath.Ext(v.String())))
			return call
		}
		made.Kind, made.Value = "text", hex.EncodeToString([]byte(v.String()))
	default:
		return e.composite(v, made)
	}
	return made
}

func (e *encoder) composite(v reflect.Value, made term) term {
	t := v.Type()
	isPlainStruct := t.Kind() == reflect.Struct && (t.PkgPath() == ownPackage || !hasPrivateFields(t))
	if t.PkgPath() == "sync" || v.IsZero() && !isPlainStruct && t.Kind() != reflect.Array {
		made.Kind = "nil"
		return made
	}
	for _, library := range libraries {
		if name, arguments := library(v.Interface()); name != "" && functions[name].value.Type().Out(0).AssignableTo(t) {
			return e.libraryCall(name, arguments)
		}
	}
	switch t.Kind() {
	case reflect.Interface:
		typeNamed(spelt(v.Elem().Type(), 6))
		made.Kind, made.Parts = "box", []term{e.encode(v.Elem())}
	case reflect.Ptr:
		made.Kind, made.Parts = "pointer", []term{e.encode(v.Elem())}
	case reflect.Slice, reflect.Array:
		if isBytes(t) {
			made.Kind, made.Value = "bytes", hex.EncodeToString(v.Bytes())
			break
		}
		made.Kind = map[reflect.Kind]string{reflect.Slice: "list", reflect.Array: "record"}[t.Kind()]
		for i := 0; i < v.Len(); i++ {
			made.Parts = append(made.Parts, e.encode(v.Index(i)))
		}
	case reflect.Map:
		made.Kind = "map"
		for _, key := range v.MapKeys() {
			made.Parts = append(made.Parts, term{Kind: "pair", Parts: []term{e.encode(key), e.encode(v.MapIndex(key))}})
		}
		sort.Slice(made.Parts, func(i, j int) bool { return made.Parts[i].Parts[0].Value < made.Parts[j].Parts[0].Value })
	case reflect.Struct:
		if !isPlainStruct {
			panic(fmt.Sprint(t, " has fields that only its own package can set"))
		}
		made.Kind = "record"
		for i := 0; i < t.NumField(); i++ {
			made.Parts = append(made.Parts, e.encode(field(v, i)).named(t.Field(i).Name))
		}
	case reflect.Func:
		for name, known := range functions {
			if known.value.Pointer() == v.Pointer() && known.value.Type().AssignableTo(t) {
				return term{Kind: "code", Value: name, Type: made.Type}
			}
		}
		made.Kind, made.Value = "code", idleFunction(t)
	default:
		panic(fmt.Sprint(t, " cannot be built"))
	}
	return made
}

// idleFunction gives the source of a callback that does nothing, to stand for a test's own closure.
func idleFunction(t reflect.Type) string {
	signature := reflect.FuncOf(parametersOf(t), nil, t.IsVariadic()).String()
	if t.NumOut() == 0 {
		return signature + " {}"
	} else if t.NumOut() == 1 && t.Out(0).String() == "error" {
		return signature + " error { return nil }"
	}
	panic(fmt.Sprint(t, " gives a value that only the test knows"))
}

func parametersOf(t reflect.Type) (found []reflect.Type) {
	for i := 0; i < t.NumIn(); i++ {
		found = append(found, t.In(i))
	}
	return found
}

func (e *encoder) libraryCall(name string, arguments []interface{}) term {
	callee := functions[name]
	made := term{Kind: "call", Value: name, Type: callee.value.Type().Out(0).String()}
	for i, argument := range arguments {
		made.Parts = append(made.Parts, e.encode(reflect.ValueOf(argument)).named(callee.parameters[i]))
	}
	return made
}

func isBytes(t reflect.Type) bool {
	return t.Kind() == reflect.Slice && t.Elem() == reflect.TypeOf(byte(0))
}

// attempt gives what the work panicked with.
func attempt(work func()) (cause interface{}) {
	defer func() { cause = recover() }()
	work()
	return nil
}
