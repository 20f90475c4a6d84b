package goalintinside

// Records the calls by which tests reach the changed functions, which is known as test carving. Every function of
// the package begins with `if Carving { defer Enter(name, changed, &arguments…)(&results…) }`.

import (
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"time"
	"unicode"
)

// For one function: the calls that are looked at, those of them that are encoded though neither a test makes them nor
// the function changed, and those that are sent. For one type, the objects that are sent.
const mostLooks, mostInner, mostSeeds, mostOfAType = 1000, 30, 100, 4

// Carving tells whether calls are recorded.
var Carving = os.Getenv("GOALINT_CARVE") != ""

var lock sync.Mutex
var counts = map[string]int{}
var sent = map[string]bool{}
var entries int
var replies *os.File

func init() {
	replies, _ = os.OpenFile(os.Getenv("GOALINT_REPLIES"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0644)
	if patience, err := time.ParseDuration(os.Getenv("GOALINT_CARVE")); err == nil {
		time.AfterFunc(patience, func() { os.Exit(0) })
	}
}

func reply(fields map[string]interface{}) {
	line, _ := json.Marshal(fields)
	replies.Write(append(line, '\n'))
}

// Enter encodes a call as it begins, and gives the function that sees it end. The arguments and results are pointers.
func Enter(name string, changed bool, arguments ...interface{}) func(...interface{}) {
	lock.Lock()
	defer lock.Unlock()
	before := entries
	if changed {
		entries++
	}
	if counts[name]++; counts[name] > mostLooks {
		return ignore
	}
	_, file, _, _ := runtime.Caller(2)
	// goalint: ignore[T107] this code runs only inside a test binary, to record what the tests call
	direct := strings.HasSuffix(file, "_test.go")
	if !direct && !changed {
		exported := unicode.IsUpper(rune(name[strings.Index(name, ".")+1]))
		if counts["inner "+name]++; !exported || counts["inner "+name] > mostInner {
			return ignore
		}
	}
	call, e := term{Kind: "call", Value: name}, &encoder{room: mostParts}
	var values []reflect.Value
	if attempt(func() {
		for i, argument := range arguments {
			values = append(values, reflect.ValueOf(argument).Elem())
			call.Parts = append(call.Parts, e.encode(values[i]).named(functions[name].parameters[i]))
		}
	}) != nil {
		return ignore
	}
	return func(results ...interface{}) {
		lock.Lock()
		defer lock.Unlock()
		reached := entries > before || direct && e.reached
		if reached {
			offer(name, mostSeeds, call, map[string]interface{}{"direct": direct, "looks": entries == before})
		}
		attempt(func() { note(call, values, results, direct, reached) })
	}
}

func ignore(...interface{}) {}

// note notes how a call's result was made, and what was done to its receiver.
func note(call term, arguments []reflect.Value, results []interface{}, direct, reached bool) {
	if len(results) == 2 && *results[1].(*error) != nil {
		return
	}
	receiver := ""
	if strings.Contains(call.Value, ".") {
		receiver = identity(arguments[0])
	}
	if o := origins[receiver]; o != nil {
		if direct && len(o.steps) < mostSteps && call.size()-call.Parts[0].size() < mostParts/4 && arguments[0].Type() == o.result && o.result.Kind() == reflect.Ptr {
			o.steps = append(o.steps, term{Kind: "step", Value: call.Value, Parts: call.Parts[1:]})
		}
		o.reached = o.reached || reached
		o.noteFields()
	}
	if len(results) == 0 || len(results) > 2 {
		return
	}
	result := reflect.ValueOf(results[0]).Elem()
	key := identity(result)
	if key == "" || key == receiver || result.Type().String() == "error" || origins[key] != nil && !direct {
		return
	}
	call.Type = result.Type().String()
	o := &origin{value: reflect.ValueOf(result.Interface()), call: call, result: result.Type(), reached: reached}
	o.exported = map[string]string{}
	o.noteFields()
	origins[key] = o
	if result.Kind() == reflect.Ptr && identity(result.Elem()) != "" {
		origins[identity(result.Elem())] = o
	}
	if direct {
		offer(call.Type, mostOfAType, call, map[string]interface{}{"owner": call.Type})
	}
}

func offer(key string, most int, made term, fields map[string]interface{}) {
	if counts["sent "+key] >= most {
		return
	}
	if text := fmt.Sprint(key, made); !sent[text] {
		sent[text] = true
		counts["sent "+key]++
		fields["term"] = made
		reply(fields)
	}
}
