package goalintinside

// Makes a batch of calls, and replies with a line for each. It runs in the package's last init, before any test's.
// A call that is too slow, or that ends the process, is the last of its batch.

import (
	"encoding/json"
	"fmt"
	"io/ioutil"
	"os"
	"reflect"
	"runtime"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

type request struct {
	Root    string
	CPU     float64
	Calls   []term
	Plain   []string
	Objects []term
}

var edges = map[int64]bool{}
var last int64

// describing is set once the call has returned, since a String method that runs then is no part of it.
var describing bool

// Hit notes that a statement of a changed function runs. tools/review/search/model.py explains places and edges.
func Hit(place int64) {
	if !Carving {
		lock.Lock()
		if !describing {
			edges[last&0xFFFFF<<32|place], last = true, place
		}
		lock.Unlock()
	}
}

// Serve answers the request that the environment names, if there is one, and then ends the process. It is given a
// value of the package under test.
func Serve(own interface{}) {
	ownPackage = reflect.TypeOf(own).PkgPath()
	data, err := ioutil.ReadFile(os.Getenv("GOALINT_REQUEST"))
	if err != nil {
		return
	}
	var asked request
	if err := json.Unmarshal(data, &asked); err != nil {
		panic(err)
	}
	for _, name := range asked.Plain {
		for first := 0; first == 0 || first < len(asked.Objects); first += 4 {
			attempt(func() { reply(map[string]interface{}{"term": plainCall(name, asked.Objects[first:], 4)}) })
		}
	}
	debug.SetMaxStack(8 << 20)
	var finished int64
	go watch(&finished, asked.CPU)
	variables := os.Environ()
	for _, call := range asked.Calls {
		replyWithEdges(observe(call, asked.Root))
		restore(variables)
		atomic.AddInt64(&finished, 1)
	}
	os.Exit(0)
}

// restore undoes what a call did to the environment.
func restore(variables []string) {
	if reflect.DeepEqual(variables, os.Environ()) {
		return
	}
	os.Clearenv()
	for _, each := range variables {
		pair := strings.SplitN(each, "=", 2)
		os.Setenv(pair[0], pair[1])
	}
}

// watch ends the process when one call has computed for its share of seconds, or has waited for ten times that.
func watch(finished *int64, seconds float64) {
	for seen, began, cpu := int64(-1), time.Now(), 0.0; ; time.Sleep(5 * time.Millisecond) {
		var usage syscall.Rusage
		syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
		used := float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9
		if now := atomic.LoadInt64(finished); now != seen {
			seen, began, cpu = now, time.Now(), used
		} else if used-cpu > seconds || time.Since(began).Seconds() > 10*seconds {
			end := map[bool]string{true: "spun", false: "unrun"}[used-cpu > seconds]
			replyWithEdges(map[string]interface{}{"end": end, "message": "it did not return"})
			os.Exit(0)
		}
	}
}

func replyWithEdges(seen map[string]interface{}) {
	lock.Lock()
	taken := make([]int64, 0, len(edges))
	for edge := range edges {
		taken = append(taken, edge)
		delete(edges, edge)
	}
	seen["edges"], seen["last"], last, describing = taken, last, 0, false
	lock.Unlock()
	reply(seen)
}

// observe gives the fields of a CallResult.
func observe(call term, root string) (seen map[string]interface{}) {
	var given []reflect.Value
	if cause := attempt(func() { given = arguments(call, nil) }); cause != nil {
		return map[string]interface{}{"end": "unrun", "message": fmt.Sprint(cause)}
	}
	defer func() {
		if cause := recover(); cause != nil {
			seen = panicked(cause, root)
		}
	}()
	var results, watched []interface{}
	failed := false
	for _, result := range invoke(call.Value, given) {
		results = append(results, result.Interface())
		failed = result.Type().String() == "error" && !result.IsNil()
	}
	for i, argument := range given {
		if part := call.Parts[i]; part.Type != "string" && !strings.Contains("nil bool int float text code", part.Kind) {
			watched = append(watched, argument.Interface())
		}
	}
	lock.Lock()
	describing = true
	lock.Unlock()
	return map[string]interface{}{
		"end": "returned", "failed": failed, "state": stateOf(append(results, watched...)),
		"result": cut(results), "effect": cut(watched),
	}
}

func cut(values []interface{}) string {
	return fmt.Sprintf("%.4000s", standInDescribe(values...))
}

// panicked judges a panic. It is deliberate if the project's own code called panic.
func panicked(cause interface{}, root string) map[string]interface{} {
	stack := make([]uintptr, 100)
	frames := runtime.CallersFrames(stack[:runtime.Callers(3, stack)])
	_, byRuntime := cause.(runtime.Error)
	deliberate, site := !byRuntime, ""
	for more := true; more && site == ""; {
		var frame runtime.Frame
		if frame, more = frames.Next(); strings.Contains(frame.File, "/goalintinside/") {
			break
		} else if strings.HasPrefix(frame.File, root+"/") {
			site = fmt.Sprintf("%s:%d", frame.File[len(root)+1:], frame.Line)
		} else if !strings.HasPrefix(frame.Function, "runtime.") {
			deliberate = false
		}
	}
	if site == "" {
		return map[string]interface{}{"end": "unrun", "message": fmt.Sprint(cause)}
	}
	message := strings.Split(fmt.Sprintf("%.160v", fmt.Sprint(cause)), "\n")[0]
	return map[string]interface{}{
		"end": "raised", "error": "panic", "message": message, "site": site,
		"deliberate": deliberate, "accidental": !deliberate,
	}
}
