// Package goalintinside is built into a project's test binary, through an overlay. It records the calls that tests
// make (carve.go), and makes such calls again on request (serve.go). It keeps to the language of Go 1.11, since the
// project's go.mod decides which one it is compiled in.
package goalintinside

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"io/ioutil"
	"math/big"
	"os"
	"reflect"
	"regexp"
	"strings"
	"time"
	"unsafe"
)

// A term says how to build a value. tools/review/search/terms.py explains the kinds. Text travels as hexadecimal.
type term struct {
	Kind  string `json:"k"`
	Value string `json:"v"`
	Parts []term `json:"p"`
	Name  string `json:"n"`
	Type  string `json:"t"`
}

func (t term) size() int {
	size := 1
	for _, part := range t.Parts {
		size += part.size()
	}
	return size
}

func (t term) named(name string) term {
	t.Name = name
	return t
}

// A function of the package, or of the standard library. A method's name is "Type.Method", and its first parameter
// is called "self".
type function struct {
	value      reflect.Value
	parameters []string
}

var functions = map[string]function{}

// ownPackage is the import path of the package under test.
var ownPackage string

// AddFunction makes a function callable by name. Its parameters' names are separated by spaces.
func AddFunction(name, parameters string, value interface{}) {
	functions[name] = function{reflect.ValueOf(value), strings.Fields(parameters)}
	addType(reflect.TypeOf(value))
}

// field gives a struct's field so that it can be read and set, even if it is unexported.
func field(v reflect.Value, i int) reflect.Value {
	f := addressable(v).Field(i)
	return reflect.NewAt(f.Type(), unsafe.Pointer(f.UnsafeAddr())).Elem()
}

func addressable(v reflect.Value) reflect.Value {
	if v.CanAddr() {
		return v
	}
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	return copied
}

func hasPrivateFields(t reflect.Type) bool {
	for i := 0; t.Kind() == reflect.Struct && i < t.NumField(); i++ {
		if t.Field(i).PkgPath != "" {
			return true
		}
	}
	return false
}

// A library gives the call that makes a value of the standard library, as a function's name and its arguments.
type library func(value interface{}) (string, []interface{})

var libraries = []library{standardCall}

func standardCall(value interface{}) (string, []interface{}) {
	switch v := value.(type) {
	case *strings.Reader:
		return "strings.NewReader", []interface{}{unread(v, v.Size(), v.Len())}
	case *bytes.Reader:
		return "bytes.NewReader", []interface{}{[]byte(unread(v, v.Size(), v.Len()))}
	case *bytes.Buffer:
		return "bytes.NewBufferString", []interface{}{v.String()}
	case *bufio.Reader:
		if source := field(reflect.ValueOf(v).Elem(), 1); v.Buffered() == 0 {
			return "bufio.NewReader", []interface{}{source.Interface()}
		}
	case *regexp.Regexp:
		return "regexp.MustCompile", []interface{}{v.String()}
	case *big.Int:
		if v.IsInt64() {
			return "big.NewInt", []interface{}{v.Int64()}
		}
	case time.Time:
		_, offset := v.Zone()
		return "standInTime", []interface{}{v.Unix(), v.Nanosecond(), offset / 3600}
	case context.Context:
		if strings.Contains(reflect.TypeOf(v).String(), "context.") {
			return "context.Background", nil
		}
	case io.Writer:
		if v == ioutil.Discard || v == os.Stdout || v == os.Stderr {
			return "bytes.NewBufferString", []interface{}{""}
		}
	case error:
		if reflect.TypeOf(v).String() == "*errors.errorString" {
			return "errors.New", []interface{}{v.Error()}
		}
	}
	return "", nil
}

func unread(reader interface {
	ReadAt([]byte, int64) (int, error)
}, size int64, left int) string {
	data := make([]byte, left)
	reader.ReadAt(data, size-int64(left))
	return string(data)
}

// fileContent gives what a test's small file holds, so that this can be varied in place of the file's name.
func fileContent(path string) (string, bool) {
	if !Carving || !strings.Contains(path, "/") || strings.HasSuffix(path, ".go") {
		return "", false
	}
	if status, err := os.Stat(path); err != nil || !status.Mode().IsRegular() || status.Size() > longestText {
		return "", false
	}
	content, err := ioutil.ReadFile(path)
	return string(content), err == nil
}

// standInHolding gives the path of a new file with this name and content.
func standInHolding(name, content string) string {
	folder, _ := ioutil.TempDir("", "adversarial")
	ioutil.WriteFile(folder+"/"+name, []byte(content), 0600)
	return folder + "/" + name
}

// standInTime gives a Unix time in a zone that is so many hours east of UTC.
func standInTime(seconds int64, nanoseconds, hoursEast int) time.Time {
	if hoursEast%15 == 0 {
		return time.Unix(seconds, int64(nanoseconds)).UTC()
	}
	return time.Unix(seconds, int64(nanoseconds)).In(time.FixedZone("", hoursEast%15*3600))
}

func init() {
	AddFunction("standInHolding", "name content", standInHolding)
	AddFunction("strings.NewReader", "s", strings.NewReader)
	AddFunction("bytes.NewReader", "b", bytes.NewReader)
	AddFunction("bytes.NewBufferString", "s", bytes.NewBufferString)
	AddFunction("bufio.NewReader", "rd", bufio.NewReader)
	AddFunction("regexp.MustCompile", "pattern", regexp.MustCompile)
	AddFunction("big.NewInt", "x", big.NewInt)
	AddFunction("standInTime", "seconds nanoseconds hoursEast", standInTime)
	AddFunction("context.Background", "", context.Background)
	AddFunction("errors.New", "text", errors.New)
	AddType(func(int, int8, int16, int32, uint, uint16, uint32, uint64, float32, float64, bool, interface{}) {})
	AddType(func(time.Duration, *strings.Builder) {})
}
