package goalintinside

// This file is left out where the package does not import net/http, which is slow to link.

import (
	"bytes"
	"io/ioutil"
	"net/http"
	"net/http/httptest"
	"strings"
)

func httpCall(value interface{}) (string, []interface{}) {
	switch v := value.(type) {
	case *httptest.ResponseRecorder:
		return "httptest.NewRecorder", nil
	case *http.Request:
		var body []byte
		if v.Body != nil && v.ContentLength > 0 && v.ContentLength < longestText {
			body, _ = ioutil.ReadAll(v.Body)
			v.Body = ioutil.NopCloser(bytes.NewReader(body))
		}
		return "standInRequest", []interface{}{v.Method, v.URL.RequestURI(), v.Header, string(body)}
	}
	return "", nil
}

// standInRequest makes a request as a server would pass it to a handler.
func standInRequest(method, target string, header http.Header, body string) *http.Request {
	request := httptest.NewRequest(method, target, strings.NewReader(body))
	for name, values := range header {
		request.Header[name] = values
	}
	return request
}

func init() {
	AddFunction("httptest.NewRecorder", "", httptest.NewRecorder)
	AddFunction("standInRequest", "method target header body", standInRequest)
	libraries = append(libraries, httpCall)
	examples = append(examples, httptest.NewRecorder(), httptest.NewRequest("GET", "/a/b?id=1", nil))
}
