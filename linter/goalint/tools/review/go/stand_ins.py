"""Go source for dependencies that fail on request: streams, an HTTP transport and an SQL driver."""

IMPORTS = {
    **{name: name for name in ("bytes", "context", "errors", "fmt", "io", "math", "os", "runtime", "strings")},
    **{name: name for name in ("bufio", "reflect", "regexp", "sort", "testing", "time")},
    "http": "net/http",
    "httptest": "net/http/httptest",
    "filepath": "path/filepath",
    "ioutil": "io/ioutil",
    "big": "math/big",
    "sql": "database/sql",
    "driver": "database/sql/driver",
    "debug": "runtime/debug",
}

CORE = """// standIn notes how a dependency is used, and fails in the operation that is named by failing.
type standIn struct {
	failing    string
	err        error
	data       string
	failed     bool
	open       int
	statements string
}

func (s *standIn) fault(operation string) error {
	if operation != s.failing {
		return nil
	}
	s.failed = true
	return s.err
}

func (s *standIn) stream() *standInStream {
	s.open++
	return &standInStream{s, strings.NewReader(s.data), false}
}

type standInStream struct {
	of     *standIn
	data   io.Reader
	closed bool
}

func (s *standInStream) Read(p []byte) (int, error) {
	if err := s.of.fault("Read"); err != nil {
		return 0, err
	}
	return s.data.Read(p)
}

func (s *standInStream) Write(p []byte) (int, error) {
	if err := s.of.fault("Write"); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (s *standInStream) Close() error {
	if !s.closed {
		s.closed = true
		s.of.open--
	}
	return nil
}"""

TRANSPORT = """type standInTransport struct{ of *standIn }

func (s standInTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := s.of.fault("RoundTrip"); err != nil {
		return nil, err
	}
	return &http.Response{StatusCode: 200, Header: http.Header{}, Body: s.of.stream(), Request: request}, nil
}"""

DRIVER = """// standInSQL is a driver, and its connections, statements and transactions. Every query gives one row.
type standInSQL struct{ of *standIn }

func (s standInSQL) Connect(context.Context) (driver.Conn, error) { return s, nil }
func (s standInSQL) Open(string) (driver.Conn, error)             { return s, nil }
func (s standInSQL) Driver() driver.Driver                        { return s }
func (s standInSQL) Begin() (driver.Tx, error)                    { return s, s.of.fault("Begin") }
func (s standInSQL) Commit() error                                { return s.of.fault("Commit") }
func (s standInSQL) Rollback() error                              { return nil }
func (s standInSQL) Close() error                                 { return nil }
func (s standInSQL) NumInput() int                                { return -1 }

func (s standInSQL) Prepare(statement string) (driver.Stmt, error) {
	s.of.statements += statement
	return s, nil
}

func (s standInSQL) Exec([]driver.Value) (driver.Result, error) {
	return driver.RowsAffected(1), s.of.fault("Exec")
}

func (s standInSQL) Query([]driver.Value) (driver.Rows, error) {
	selected := strings.Split(strings.ToUpper(s.of.statements), "FROM")[0]
	return &standInRows{width: strings.Count(selected, ",") + 1}, s.of.fault("Query")
}

type standInRows struct{ width, read int }

func (r *standInRows) Columns() []string { return make([]string, r.width) }
func (r *standInRows) Close() error      { return nil }

func (r *standInRows) Next(row []driver.Value) error {
	if r.read++; r.read > 1 {
		return io.EOF
	}
	for i := range row {
		row[i] = int64(1)
	}
	return nil
}"""

FILES = """// standInFile makes a file with this content. The collector is stopped, since it would close a leaked file.
func standInFile(t *testing.T, content string) string {
	before := debug.SetGCPercent(-1)
	t.Cleanup(func() { debug.SetGCPercent(before) })
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func standInOpenFiles() int {
	open, _ := os.ReadDir("/dev/fd")
	return len(open)
}"""

GOROUTINES = """// standInStuckSenders counts the goroutines that wait to send on a channel.
func standInStuckSenders() int {
	time.Sleep(20 * time.Millisecond)
	stacks := make([]byte, 1<<20)
	return strings.Count(string(stacks[:runtime.Stack(stacks, true)]), "[chan send")
}"""

WITHIN = """// standInWithin runs call in an empty folder, and fails if it panics or takes more than five seconds.
func standInWithin(t *testing.T, call func()) {
	t.Helper()
	folder, _ := os.Getwd()
	os.Chdir(t.TempDir())
	t.Cleanup(func() { os.Chdir(folder) })
	ended := make(chan interface{}, 1)
	go func() {
		defer func() { ended <- recover() }()
		call()
	}()
	select {
	case cause := <-ended:
		if cause != nil {
			t.Fatalf("panic: %v", cause)
		}
	case <-time.After(5 * time.Second):
		t.Fatal("it did not return")
	}
}"""

INJECTED = """func standInExists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}"""

MADE = """// standInMade ends the test if a constructor refused its arguments, since its value is then not to be used.
func standInMade(t *testing.T, err error) {
	if err != nil {
		t.Fatalf("a constructor gave an error: %v", err)
	}
}"""

PARTS = {
    "standInMade(": MADE,
    "standIn{": CORE,
    "standInTransport{": TRANSPORT,
    "standInSQL{": DRIVER,
    "standInFile(": FILES,
    "standInOpenFiles(": FILES,
    "standInStuckSenders(": GOROUTINES,
    "standInWithin(": WITHIN,
    "standInExists(": INJECTED,
}
"""The declarations that code needs, by the words that show it."""
