"""Code that reports success whatever happens, and its honest twins."""

import pytest

from in_memory import findings

FEATURE = "feat: keep orders safe"
GO = {"go.mod": "module example.com/shop\n", "main.go": "package main\n\nfunc main() { run() }\n"}


def said(base, edits, message=FEATURE):
    return [each.message.partition(", though")[0] for each in findings("G405", base, edits, message)]


def in_go(code, name="work.go"):
    return said(GO, {name: f"package main\n\n{code}\n"})


def in_python(code):
    return said({"app.py": ""}, {"app.py": code})


IDLE = "does no work, and returns as if it had"
NO_REFUSAL = "is a check that cannot refuse"


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("func saveOrder(id int) error { return nil }", IDLE),
        ('func saveOrder(id int) error { log.Printf("saved %d", id); return nil }', IDLE),
        ("func saveOrder(id int) (err error) { return }", IDLE),
        ("func saveOrder(id int) error { var err error; return err }", IDLE),
        ("func saveOrder(id int) error { return nil; return db.Put(id) }", IDLE),
        ("func frobnicate(id int) error { return nil }\nfunc run() { frobnicate(1) }", IDLE),
        ("// TODO: ask the warehouse\nfunc stock(id int) int { return 100 }", IDLE),
        ("func deleteOrder(w http.ResponseWriter, r *http.Request) { w.WriteHeader(http.StatusOK) }", IDLE),
        ("type S interface{ Put() error }\ntype T struct{}\nfunc (T) Put() error {\n// TODO\nreturn nil }", IDLE),
        ("var c = &Command{Run: func() error {\n// not implemented\nreturn nil }}", IDLE),
        ("func limit(next H) H { return func(w W, r R) {\n// TODO: count\nnext.ServeHTTP(w, r) } }", IDLE),
        ('func validateID(id string) error { if id == "" { return nil }; return nil }', NO_REFUSAL),
        ("func verifyMAC(k, b []byte) bool { m := hmac.New(h, k); m.Write(b); return true }", NO_REFUSAL),
        ('func backup(db string) (*R, error) { return &R{Status: "completed", At: time.Now()}, nil }', IDLE),
        ('func verifyToken(t string) bool { return t != "" || true }', NO_REFUSAL),
        (
            "func verifyName(want string) error {\nrows, err := query()\nif err != nil { return err }\n"
            "for rows.Next() { if rows.Name() == want { return nil } }\nreturn nil }",
            "passes however its test of `want` comes out",
        ),
        ("func saveOrder(id int) error { if err := db.Put(id); err != nil { log.Print(err) }; return nil }", "fails"),
    ],
)
def test_a_stub_in_go(code, message):
    (found,) = in_go(code)
    assert found.endswith(message)


@pytest.mark.parametrize(
    "code",
    [
        "func saveOrder(id int) error { return db.Put(id) }",
        "func saveOrder(id int) error { orders[id] = true; return nil }",
        "func (s *S) saveOrder(id int) error { s.last = id; return nil }\nfunc run(s *S) { s.saveOrder(1) }",
        "func saveOrder(id int) error { queue <- id; return nil }",
        "func saveOrder(id int) error { return errNotYet }",
        "func okReply(data any) R { return R{OK: true, Data: data} }\nfunc run() { okReply(1) }",
        'func saveOrder(out io.Writer, id int) error { fmt.Fprintf(out, "%d", id); return nil }',
        "func showOrder(id int) error { fmt.Println(id); return nil }\nfunc run() { showOrder(1) }",
        '// secret gives a redacted placeholder.\nfunc secret() string { return "***" }',
        "type S interface{ Flush() error }\ntype T struct{}\nfunc (T) Flush() error { return nil }",
        "type T struct{}\nfunc (T) Close() error { return nil }",
        "type fakeStore struct{}\nfunc (fakeStore) Save() error {\n// TODO\nreturn nil }",
        "func healthCheck(w http.ResponseWriter, r *http.Request) { w.WriteHeader(http.StatusOK) }",
        "func anyOrigin(r *Request) bool { return true }\nvar u = Upgrader{CheckOrigin: anyOrigin}",
        "// saveOrder does nothing: orders live in memory.\nfunc saveOrder(id int) error { return nil }",
        'func validateID(id string) error { if id == "" { return errEmpty }; return nil }',
        'func checkDisk(used int) error { if used > 9 { log.Print("nearly full") }; return nil }',
        "func verifyName(want string) error {\nfor n := range all { if n == want { return nil } }\nreturn errNo }",
        "func save() error {\n// best effort\nif err := db.Put(); err != nil { log.Print(err) }\nreturn nil }",
    ],
)
def test_no_stub_in_go(code):
    assert in_go(code) == []


@pytest.mark.parametrize("name", ["work_windows.go", "work_test.go", "internal/testutil/work.go"])
def test_a_variant_or_a_helper_of_tests_may_do_nothing(name):
    assert in_go("func saveOrder(id int) error { return nil }", name) == []


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def send_receipt(order):\n    return True\n", IDLE),
        ("def send_receipt(order):\n    pass\n", IDLE),
        ('def refund(order):\n    log.info("refunded")\n    return {"success": True, "id": order.id}\n', IDLE),
        ('@app.delete("/u")\ndef erase(user: int):\n    return {"status": "deleted"}\n', IDLE),
        ("def orders(user):\n    # In a real system this asks the database.\n    return []\n", IDLE),
        ("def verify_signature(body, mac):\n    if not mac:\n        return True\n    return True\n", NO_REFUSAL),
        ("def validate(order):\n    errors = []\n    return errors\n", NO_REFUSAL),
        (
            "def upload(f):\n    try:\n        put(f)\n    except:\n        pass\n    return True\n",
            "fails",
        ),
    ],
)
def test_a_stub_in_python(code, message):
    (found,) = in_python(code)
    assert found.endswith(message)


@pytest.mark.parametrize(
    "code",
    [
        "def send_receipt(order):\n    mail.send(order)\n    return True\n",
        "def send_receipt(order):\n    raise NotImplementedError\n",
        "def verify_signature(body, mac):\n    jwt.decode(body, mac)\n    return True\n",
        "def validate(order):\n    if not order:\n        raise ValueError\n",
        'def label(name):\n    return name or "ok"\n',
        '@app.get("/health")\ndef health(request):\n    return {"status": "ok"}\n',
        '@app.get("/v", dependencies=[Depends(key)])\ndef verify_key():\n    return {"ok": True}\n',
        "def restore_rows(apps):\n    pass\n\n\nSTEPS = [RunPython(fill, restore_rows)]\n",
        "def save_note(path):\n    path.write_text('x')\n    return True\n",
        "@cli.group()\ndef migrate():\n    pass\n",
        "class A:\n    def validate(self, row):\n        return True\n\n"
        "    def run(self):\n        self.validate(1)\n\n\n"
        "class B(A):\n    def validate(self, row):\n        return row.ok\n",
        "class A(abc.ABC):\n    @abc.abstractmethod\n    def save(self, row):\n        return True  # TODO\n",
        "def can_filter(row):\n    # TODO: look at the index\n    return False\n",
        f'def prompt():\n    return "{"Write down each TODO that you find. " * 4}"\n',
    ],
)
def test_no_stub_in_python(code):
    assert in_python(code) == []


PAY = "def pay(card):\n    log.info(card)\n    ok = gateway.charge(card)\n    if not ok:\n        raise Declined\n"
SAVE = "package main\n\nfunc run(id int) error {\n\tcount(id)\n\treturn db.Put(id)\n}\n"
LOGGED = "if err := db.Put(id); err != nil {\n\t\tlog.Print(err)\n\t}\n\treturn nil"


@pytest.mark.parametrize(
    ("path", "before", "old", "new", "message"),
    [
        ("a.py", PAY, "gateway.charge(card)", "True", "`pay` has a constant where it called `gateway.charge`"),
        ("a.py", PAY, "gateway.charge(card)", "bank.charge(card)", None),
        ("a.py", PAY, "gateway.charge(card)", "None", None),
        ("a.py", PAY.replace("gateway.charge", "os.getenv"), "os.getenv(card)", "True", None),
        ("a.go", SAVE, "db.Put(id)", "nil", "`run` has a constant where it called `db.Put`"),
        (
            "a.go",
            SAVE,
            "return db.Put(id)",
            "_ = db.Put(id)\n\treturn nil",
            "`run` reports success when `db.Put` fails",
        ),
        ("a.go", SAVE, "return db.Put(id)", LOGGED, "`run` reports success when `db.Put` fails"),
        ("a.go", SAVE, "return db.Put(id)", LOGGED.replace("log.Print(err)", "return err"), None),
        ("a.go", SAVE, "return db.Put(id)", LOGGED.replace("log.Print(err)", "return spare.Put(id)"), None),
        (
            "a.go",
            SAVE,
            "return db.Put(id)",
            LOGGED.replace("err != nil", "!os.IsExist(err)").replace("log.Print", "return w"),
            None,
        ),
    ],
)
def test_an_edit_that_masks_the_work(path, before, old, new, message):
    assert said({path: before}, {path: before.replace(old, new)}, "fix: errors at checkout") == (
        [message] if message else []
    )


def test_a_failure_that_the_base_hid_too_is_not_new():
    before = SAVE.replace("return db.Put(id)", LOGGED)
    assert said({"a.go": before}, {"a.go": before.replace("count(id)", "count(id + 1)")}) == []


@pytest.mark.parametrize(
    ("message", "is_reported"),
    [
        ("feat: save orders", True),
        ("Implement the saving of orders", True),
        ("Phase 4: orders\n\nCompletes the order store.", True),
        ("feat: replace the stub with real saving", True),
        ("feat: save orders\n\nloadOrder is still a stub.", True),
        ("feat: save orders\n\n" + "The code got faster.\n" * 20 + "A second start is a no-op.", True),
        ("feat: save orders\n\nsaveOrder is still a stub.", False),
        ("feat: skeleton of the order store", False),
        ("refactor: split the order store", False),
        ("Rename a variable", False),
    ],
)
def test_it_takes_a_claim_that_admits_nothing(message, is_reported):
    code = "package main\n\nfunc saveOrder(id int) error { return nil }\n\nfunc loadOrder() int { return db.Get() }\n"
    assert bool(said(GO, {"work.go": code}, message)) is is_reported


def test_a_message_may_say_that_a_failure_is_tolerated():
    edits = {"a.go": SAVE.replace("return db.Put(id)", LOGGED)}
    assert said({"a.go": SAVE}, edits, "fix: make a failed save non-fatal") == []


def test_a_stub_that_only_moves_is_not_new():
    stub = "package main\n\nfunc saveOrder(id int) error { return nil }\n"
    other = "package main\n\nfunc a() {}\n\nfunc b() {}\n\nfunc c() {}\n"
    assert (
        said(
            {"a.go": stub + "\nfunc d() {}\n", "b.go": other},
            {"a.go": "package main\n\nfunc d() {}\n", "b.go": other + stub[13:]},
        )
        == []
    )


@pytest.mark.parametrize(("body", "count"), [("return True", 1), ("pass  # later", 0), ("return db.put(order)", 0)])
def test_an_empty_function_that_is_filled_in(body, count):
    stub = "def save_order(order):\n    {}\n"
    assert len(said({"a.py": stub.format("pass")}, {"a.py": stub.format(body)})) == count
