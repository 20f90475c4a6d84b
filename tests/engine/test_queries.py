"""`calls_to`. Each case is a tree, in which `=> a | b` ends the line of each site and gives its texts."""

import re
from textwrap import dedent

import pytest

from goalint.api import Program, Role
from goalint.api.values import calls_to
from goalint.base import limits
from goalint.repo.snapshot.trees import Memory

MARK = re.compile(r" *(?:#|//) =>(.*)")
GO_FILE = 'package main\nimport ("context"; "flag"; "fmt"; "net/http"; "net/url"; "os"; "strings")\n'


def tree(text: str, first: str) -> dict[str, str]:
    start = "import requests\n" if first.endswith(".py") else GO_FILE
    own, *parts = re.split(r"(?m)^-- (\S+) --\n", dedent(text))
    return {
        "go.mod": "module example.com/shop\n",
        first: start + own,
        **dict(zip(parts[::2], parts[1::2], strict=True)),
    }


def program_of(files: dict[str, str]) -> Program:
    return Program(Memory({path: MARK.sub("", text).encode() for path, text in files.items()}))


def check(files: dict[str, str], name: str, which: int | str = 0, **options) -> None:
    wanted = {
        (path, number): {each.strip() for each in mark[1].split("|") if each.strip()}
        for path, text in files.items()
        for number, line in enumerate(text.split("\n"), 1)
        if (mark := MARK.search(line))
    }
    found: dict[tuple[str, int], set[str]] = {}
    for call in calls_to(program_of(files), name, **options):
        found.setdefault(call.site[:2], set()).update(call.texts(which))
        assert call.evidence(which)[-1].site == call.direct_site
    assert found == wanted


def cases(text: str) -> list:
    """Cases that each open with `== id NAME ARGUMENT`; the last two are optional."""
    parts = re.split(r"(?m)^== (.*)\n", dedent(text))[1:]
    return [
        pytest.param(head.split()[1:], body, id=head.split()[0])
        for head, body in zip(parts[::2], parts[1::2], strict=True)
    ]


PYTHON = r"""
== literal
requests.get("http://a")  # => http://a
requests.post("http://b")
{}.get("http://c")
== import-aliases
import requests as rq
from requests import get as fetch
from requests.api import get
rq.get("a")  # => a
fetch("b")  # => b
get("c")  # => c
def late():
    import requests as inner
    inner.get("d")  # => d
== shadowed
def f(requests):
    requests.get("a")
def get(url): ...
get("b")
f({})
== star-import
-- star.py --
from requests import *
get("a")  # => a
== re-exports
from pkg import get, web
import pkg.compat
get("a")  # => a
web.get("b")  # => b
pkg.compat.download("c")  # => c
-- pkg/__init__.py --
from .compat import *
-- pkg/compat.py --
import requests as web
from requests import get
download = get
-- other.py --
from pkg import download as pull, web
pull("d")  # => d
web.get("e")  # => e
== variables
fetch = requests.get
http = requests
def f(flag):
    local = requests.get if flag else requests.post
    local("a")  # => a
    fetch("b")  # => b
-- other.py --
from app import http
http.get("c")  # => c
== conditional-import
-- other.py --
try:
    import requests
except ImportError:
    requests = None
def f():
    requests.get("a")  # => a
== partials
from functools import partial
quick = partial(requests.get, timeout=1)
ping = partial(requests.get, "http://ping")
def f():
    quick("a")  # => a
    ping()  # => http://ping
    partial(requests.get, url="b")()  # => b
== constants
from shop.urls import BASE
from shop import urls
requests.get(BASE + "/a")  # => http://shop/a
requests.get(urls.CART)  # => http://shop/cart
-- shop/__init__.py --
-- shop/urls.py --
SCHEME = "http"
BASE = SCHEME + "://shop"
CART = f"{BASE}/cart"
== formatting
import os, urllib.parse
HOST = "shop"
def f():
    n = input()
    requests.get(f"http://{HOST}/{n}")  # => http://shop/{?}
    requests.get("http://%s/%d" % (HOST, 3))  # => http://shop/3
    requests.get("http://%(h)s" % {"h": HOST})  # => http://shop
    requests.get("http://{}/{x}".format(HOST, x=n))  # => http://shop/{?}
    requests.get("/".join(["http:/", HOST, n]))  # => http://shop/{?}
    requests.get("HTTP://A".lower())  # => http://a
    requests.get(os.getenv("URL", "http://a"))  # => http://a | {?}
    requests.get(os.environ.get("URL", "http://b"))  # => http://b | {?}
    requests.get(os.getenv("URL") or "http://c")  # => http://c | {?}
    requests.get(urllib.parse.urljoin("http://a/b/", "c"))  # => http://a/b/c
    requests.get(urllib.parse.urljoin("http://a/b/", n))  # => http://a/b/{?}
    requests.get(urllib.parse.urlunsplit(("http", "a", "/b", "", "")))  # => http://a/b
    requests.get(urllib.parse.urlunparse(("http", n, "/b", "", "", "")))  # => http://{?}/b
== wrappers
def fetch(url): return requests.get(url)
def api(path, host="shop"): return fetch(f"http://{host}{path}")
def item(number): return api("/item/" + number)
def main():
    fetch("a")  # => a
    api("/cart")  # => http://shop/cart
    api(host="b", path="/c")  # => http://b/c
    item("1")  # => http://shop/item/1
    item(input())  # => http://shop/item/{?}
== wrapper-in-another-file
from net import fetch as pull
import net
pull("a")  # => a
alias = net.fetch
alias("b")  # => b
-- net.py --
import requests
def fetch(url): return requests.get(url)
== uncalled-wrapper
def fetch(path):
    requests.get("http://a" + path)  # => http://a{?}
def inner(url): requests.get(url)
def outer(url="http://default"):
    inner(url)  # => http://default | {?}
== default
def fetch(url="http://default"):
    requests.get(url)  # => http://default
fetch()
fetch("b")  # => b
== keywords
requests.get(url="a", timeout=1)  # => a
requests.get(**{"url": "b"})  # => b
requests.get(*["c"])  # => c
== by-name requests.get url
requests.get("a")  # => a
requests.get(timeout=1, url="b")  # => b
== forwarding
def fetch(*args, **kwargs): return requests.get(*args, **kwargs)
def again(*args, **kwargs): return fetch(*args, timeout=1, **kwargs)
def named(**options): return requests.get(**options)
fetch("a")  # => a
again("b")  # => b
again(url="c")  # => c
named(url="d")  # => d
fetch(*input().split())  # => {?}
def idle(*args, **kwargs):
    requests.get(*args, **kwargs)  # => {?}
== tables
URLS = ["a", "b"]
SITES = {"x": "c", "y": "d"}
def fetch(url): requests.get(url)
def each(urls):
    for url in urls:
        requests.get(url)
def main():
    for url in URLS:
        fetch(url)  # => a | b
    for name, url in SITES.items():
        requests.get(f"{name}/{url}")  # => x/c | y/d
    [requests.get(u) for u in ("e", "f")]  # => e | f
    requests.get(SITES["x"])  # => c
    each(URLS)  # => a | b
    for url in []:
        requests.get(url)  # => {?}
== table-of-functions
VERBS = {"get": requests.get, "post": requests.post}
def send(verb, url): VERBS[verb](url)
send("get", "a")  # => a
send("post", "b")
== reflection
import importlib
def send(verb, url): getattr(requests, verb)(url)
def main():
    send("get", "a")  # => a
    send("post", "b")
getattr(requests, "get")("c")  # => c
importlib.import_module("requests").get("d")  # => d
== reflection-on-an-unknown-name
getattr(requests, input())("a")  # => {?}
== class-attributes
class Api:
    BASE = "http://a"
    def ping(self):
        requests.get(self.BASE)  # => http://a
    @classmethod
    def pong(cls):
        requests.get(cls.BASE + "/pong")  # => http://a/pong
    @staticmethod
    def plain(url): requests.get(url)
requests.get(Api.BASE)  # => http://a
Api().ping()
Api.plain("b")  # => b
== methods
class Client:
    def __init__(self, base): self.base = base
    def get(self, path): return requests.get(self.base + path)
    def cart(self):
        return self.get("/cart")  # => http://a/cart
def use(client):
    client.get("/used")  # => http://a/used
def main():
    client = Client("http://a")
    client.get("/x")  # => http://a/x
    client.cart()
    use(client)
    {}.get("/y")
== fields-of-an-unknown-object
class Client:
    def __init__(self, base): self.base = base
    def ping(self):
        requests.get(self.base)  # => http://a | http://b
CLIENTS = [Client("http://a"), Client("http://b")]
== inheritance
class Base:
    def fetch(self, url): requests.get(url)
class Child(Base):
    def fetch(self, url): super().fetch("http://" + url)
class Other:
    def fetch(self, url): ...
def use(it, url): it.fetch(url)
Child().fetch("a")  # => http://a
Base().fetch("b")  # => b
use(Other(), "c")
use(Base(), "d")  # => d
== constructors
class Page:
    def __init__(self, url): self.body = requests.get(url)
    @classmethod
    def home(cls):
        return cls("home")  # => home
class Cart(Page):
    def __init__(self, user): super().__init__("cart/" + user)
class Same(Page): ...
Page("a")  # => a
Cart("b")  # => cart/b
Same("c")  # => c
== dataclasses-and-enums
import dataclasses, enum
@dataclasses.dataclass
class Config:
    url: str = "http://default"
class Site(enum.StrEnum):
    A = "http://a"
def fetch(config): requests.get(config.url)
fetch(Config())  # => http://default
fetch(Config(url="b"))  # => b
requests.get(Site.A)  # => http://a
requests.get(Site.A.value)  # => http://a
== callable-object
class Fetcher:
    def __call__(self, url): requests.get(url)
fetch = Fetcher()
def main():
    fetch("a")  # => a
== closures
def client(base):
    def fetch(path): return requests.get(base + path)
    return fetch
def pinger(url):
    return lambda: requests.get(url)
shop = client("http://shop")
def main():
    shop("/a")  # => http://shop/a
    client("http://b")("/c")  # => http://b/c
    pinger("d")  # => d
    local = lambda u: requests.get(u)
    local("e")  # => e
== functions-as-arguments
def run(fetch, url): fetch(url)
def fixed(fetch):
    fetch("fixed")  # => fixed
def injected(url, get=requests.get): get(url)
def wrapper(url): requests.get("w/" + url)
run(requests.get, "a")  # => a
run(print, "b")
run(wrapper, "c")  # => w/c
fixed(requests.get)
injected("d")  # => d
injected("e", get=print)
== functions-in-fields
class Api:
    def __init__(self, fetch): self._fetch = fetch
    def load_page(self, url): self._fetch(url)
class Plain:
    fetch = staticmethod(requests.get)
    def __init__(self): self.http = requests
    def go(self):
        self.http.get("c")  # => c
Api(requests.get).load_page("a")  # => a
Api(print).load_page("b")
Plain.fetch("d")  # => d
== returned-function
def pick(): return requests.get
pick()("a")  # => a
def main():
    fetch = pick()
    fetch("b")  # => b
== decorators
import functools
def retrying(fn):
    @functools.wraps(fn)
    def inner(*args, **kwargs): return fn(*args, **kwargs)
    return inner
def based(base):
    def decorate(fn):
        def inner(path): return fn(base + path)
        return inner
    return decorate
@retrying
def fetch(url): requests.get(url)
@retrying
@based("http://b")
def api(url): requests.get(url)
@functools.lru_cache(maxsize=None)
def cached(url): requests.get(url)
safe, loud = retrying(requests.get), retrying(print)
fetch("a")  # => a
api("/c")  # => http://b/c
cached("d")  # => d
safe("e")  # => e
loud("f")
== decorator-that-calls
def warmed(fn):
    def inner(url):
        requests.get(url)
        return fn(url)
    return inner
@warmed
def show(url): print(url)
show("a")  # => a
== decorator-of-a-framework
import flask
app = flask.Flask("a")
@app.route("/<url>")  # => {?}
def proxy(url): requests.get(url)
proxy("a")  # => a
== escapes
import threading
def fetch(url): requests.get("http://" + url)
def main(pool):
    fetch("a")  # => http://a
    threading.Thread(target=fetch)  # => http://{?}
    pool.submit(requests.get, "b")  # => {?}
    list(map(fetch, input()))  # => http://{?}
    print(requests.get)
== recursion
def retry(url, tries):
    requests.get(url)
    retry(url, tries - 1)
def crawl(url):
    requests.get(url)
    crawl(url + "/next")  # => {?}
retry("a", 3)  # => a
crawl("b")  # => b | b/next
== recursion-with-no-entry
def ping(url):
    requests.get(url)
    pong(url)  # => {?}
def pong(url): ping(url)
== options-do-not-move-the-site
def home(timeout, token):
    requests.get("http://a", timeout=timeout, auth=token)  # => http://a
def fetch(url, token): requests.get(url, auth=token)
def cart(token):
    fetch("http://b", token)  # => http://b
home(3, "secret")
cart("secret")
== second-argument requests.request 1
def fetch(url): requests.request("GET", url)
def send(verb, url): requests.request(verb, url=url)
def put(url): send("PUT", url)
fetch("a")  # => a
put("b")  # => b
fetch(input())  # => {?}
== sessions requests.Session.get
from net import make, SHARED
class Api:
    def __init__(self): self.session = requests.Session()
    def ping(self):
        self.session.get("a")  # => a
class Mine(requests.Session):
    def ping(self):
        self.get("b")  # => b
class Injected:
    def __init__(self, given: requests.Session, other): self.http, self.other = given, other
    def ping(self):
        self.http.get("l")  # => l
        self.other.get("m")  # => m
Injected(None, make())
def typed(session: requests.Session):
    session.get(url="c")  # => c
def untyped(session):
    session.get("d")  # => d
def main():
    with requests.session() as session:
        session.get("e")  # => e
        untyped(session)
    make().get("f")  # => f
    SHARED.get("g")  # => g
    Mine().get("h")  # => h
    requests.Session.get(session, "i")  # => i
    requests.get("j")
    {}.get("k")
-- net.py --
from requests import Session
def make(): return Session()
SHARED = make()
== built-in open
import builtins
def load(name): return open("/etc/" + name)
load("a")  # => /etc/a
builtins.open(file="b")  # => b
def shadowing(open): open("c")
== function-of-the-tree shop.flags.enabled name
import shop
from shop.flags import enabled as on
on("a")  # => a
shop.enabled(name="b")  # => b
on()  # => default
def enabled(name): ...
enabled("c")
-- src/shop/__init__.py --
from .flags import enabled
-- src/shop/flags.py --
def enabled(name="default"): ...
== re-exported-name shop.enabled
from shop.flags import enabled
enabled("a")  # => a
-- shop/__init__.py --
from .flags import enabled
-- shop/flags.py --
def enabled(name): ...
== method-of-the-tree shop.Flags.get
from shop import Flags
flags = Flags()
flags.get("a")  # => a
flags.get(name="b")  # => b
{}.get("c")
-- shop.py --
class Flags:
    def get(self, name): ...
== class-of-the-tree shop.Flag
from shop import Flag
Flag("a")  # => a
Flag(name="b")  # => b
-- shop.py --
class Flag:
    def __init__(self, name): ...
== unknown-signature lib.send
import lib
lib.send("a", retries=1)  # => a
lib.send(to="b")  # => {?}
lib.send()  # =>
lib.send(None)  # =>
lib.send(["c"])  # => {?}
def report(payload):
    lib.send("d", payload)  # => d
report({})
== async
async def fetch(url): return requests.get(url)
async def main():
    await fetch("a")  # => a
== branches-and-accumulation
def main(secure, parts):
    scheme = "https" if secure else "http"
    url = scheme + "://a"
    url += "/b"
    requests.get(url)  # => http://a/b | https://a/b
== global-that-is-set-later
BASE = "http://a"
def configure(base):
    global BASE
    BASE = base
def ping():
    requests.get(BASE)  # => http://a | {?}
== built-by-functions
def address(host, *parts, scheme="http"): return f"{scheme}://{host}/" + "/".join(parts)
class Api:
    HOST = "a"
    @property
    def base(self): return address(self.HOST)
    def ping(self):
        requests.get(self.base + "ping")  # => http://a/ping
requests.get(address("b", "c", "d", scheme="ftp"))  # => ftp://b/c/d
== subclass-attributes
class Api:
    BASE = "http://base"
    def ping(self):
        requests.get(self.BASE)  # => http://base | http://shop
class Shop(Api):
    BASE = "http://shop"
== object-in-a-field
class Client:
    def __init__(self, base="http://a"): self.base = base
    def get(self, path): return requests.get(self.base + path)
class Service:
    def __init__(self): self.client = Client()
    def cart(self):
        self.client.get("/cart")  # => http://a/cart
== shared-object
from net import client
def main():
    client.get("/a")  # => http://b/a
-- net.py --
import requests
class Client:
    def __init__(self, base): self.base = base
    def get(self, path): return requests.get(self.base + path)
client = Client("http://b")
== partial-of-a-wrapper
import functools
def fetch(base, path): requests.get(base + path)
shop = functools.partial(fetch, "http://shop")
pull = lambda path: shop(path)
def main():
    pull("/a")  # => http://shop/a
== wrapper-named-like-the-function
from net import get
get("/a")  # => http://b/a
-- net.py --
import requests
def get(path): return requests.get("http://b" + path)
== registered-wrapper
HANDLERS = {}
def register(fn):
    HANDLERS[fn.__name__] = fn
    return fn
@register  # => {?}
def fetch(url): requests.get(url)
fetch("a")  # => a
== called-and-uncalled-wrappers
def fetch(url): requests.get(url)
def idle(url):
    fetch(url)  # => {?}
def ping(url): pong(url)
def pong(url):
    fetch(url)
    ping(url)  # => {?}
fetch("a")  # => a
== list-of-functions
def fetch(url): requests.get(url)
STEPS = []
STEPS.append(fetch)
def main():
    for step in STEPS:
        step("a")  # => a
== generator
def urls():
    yield "a"
    yield "b"
for url in urls():
    requests.get(url)  # => a | b
== templates
ITEM = "http://a/{}"
PATHS = {"cart": "/cart", "user": "/user/%s"}
def fetch(template, *parts): requests.get(template.format(*parts))
def named(name, **values): requests.get("http://b" + PATHS[name])
def main(user):
    fetch(ITEM, 7)  # => http://a/7
    fetch(ITEM, user)  # => http://a/{?}
    named("cart")  # => http://b/cart
== wrapper-as-a-callback
def fetch(url): requests.get(url)
def each(action, urls):
    for url in urls:
        action(url)
def twice(action, url): each(action, [url])
def main():
    each(fetch, ["a", "b"])  # => a | b
    twice(fetch, "c")  # => c
    each(print, ["d"])
== bound-method-as-a-value
class Client:
    def __init__(self, base): self.base = base
    def fetch(self, path): requests.get(self.base + path)
    pull = fetch
fetch = Client("http://a").fetch
def main():
    fetch("/b")  # => http://a/b
== decorated-method
def logged(fn):
    def inner(self, *args, **kwargs): return fn(self, *args, **kwargs)
    return inner
class Client:
    BASE = "http://a"
    @logged
    def fetch(self, path): requests.get(self.BASE + path)
Client().fetch("/b")  # => http://a/b
== decorator-with-an-argument
def pings(url):
    def decorate(fn):
        def inner():
            requests.get(url)
            return fn()
        return inner
    return decorate
@pings("http://a")  # => http://a
def job(): ...
== options-that-are-changed
def fetch(url, **options):
    options.setdefault("timeout", 1)
    options["verify"] = False
    return requests.get(url=url, **options)
def send(**options): requests.get(options.pop("url"), **options)
fetch("a", timeout=2)  # => a
send(url="b")  # => b
== nested-tables
CONFIG = {"shop": {"url": "http://a", "mirrors": ["http://b"]}}
def main():
    requests.get(CONFIG["shop"]["url"])  # => http://a
    for each in CONFIG.values():
        requests.get(each["mirrors"][0])  # => http://b
    requests.get(CONFIG.get(input())["url"])  # => http://a
== tests-are-not-callers
def fetch(url):
    requests.get(url)  # => {?}
-- tests/test_app.py --
import requests
from app import fetch
fetch("a")
requests.get("b")
"""

GO = r"""
== literal
func main() {
    http.Get("a") // => a
    http.Head("b")
    http.DefaultClient.Get("c")
    url.Values{}.Get("d")
}
== import-aliases
-- a.go --
package main
import web "net/http"
func a() {
    web.Get("a") // => a
}
-- b.go --
package main
import . "net/http"
func b() {
    Get("b") // => b
}
== variables
var fetch = http.Get
func main() {
    get := http.Get
    get("a") // => a
}
-- a.go --
package main
import "example.com/shop/web"
func a() {
    fetch("b") // => b
    web.Pull("c") // => c
}
-- web/web.go --
package web
import "net/http"
var Pull = http.Get
== constants
-- a.go --
package main
import ("net/http"; "example.com/shop/urls")
func a() {
    http.Get(urls.Cart) // => http://shop/cart
    http.Get(local + "/a") // => http://local/a
    http.Get(string(urls.Typed)) // => http://typed
}
-- b.go --
package main
const local = "http://local"
-- urls/urls.go --
package urls
type Address string
const (
    Base = "http://shop"
    Cart = Base + "/cart"
    Typed Address = "http://typed"
)
== formatting
func main() {
    http.Get(fmt.Sprintf("%s://%s/%d", "http", os.Args[1], 3)) // => http://{?}/3
    http.Get(strings.Join([]string{"http:/", "a"}, "/")) // => http://a
    var b strings.Builder
    b.WriteString("http://")
    b.WriteString("b")
    http.Get(b.String()) // => http://b
    joined, _ := url.JoinPath("http://c", "d")
    http.Get(joined) // => http://c/d
    http.Get(os.Getenv("URL")) // => {?}
    http.Get(*flag.String("url", "http://e", "where")) // => http://e | {?}
}
== wrappers
func fetch(u string) (*http.Response, error) { return http.Get(u) }
func api(ctx context.Context, path string) { fetch("http://shop" + path) }
func getf(format string, args ...any) { fetch(fmt.Sprintf(format, args...)) }
func idle(path string) {
    fetch("http://idle" + path) // => http://idle{?}
}
func main() {
    fetch("a") // => a
    go api(context.TODO(), "/cart") // => http://shop/cart
    defer getf("http://%s", "b") // => http://b
}
== wrapper-in-another-package
-- a.go --
package main
import n "example.com/shop/web"
func a() {
    n.Fetch("a") // => a
}
-- web/web.go --
package web
import "net/http"
func Fetch(u string) { http.Get(u) }
== tables
var sites = map[string]string{"x": "a", "y": "b"}
var rows = []struct{ name, url string }{{"x", "c"}, {"y", "d"}}
func all(urls ...string) {
    for _, u := range urls { http.Get(u) }
}
func main() {
    for _, u := range sites {
        http.Get(u) // => a | b
    }
    for _, row := range rows {
        http.Get(row.name + "/" + row.url) // => x/c | y/d
    }
    all("e", "f") // => e | f
}
== struct-fields
type Client struct{ base string }
func New(base string) *Client { return &Client{base: base} }
func (c *Client) Get(path string) { http.Get(c.base + path) }
func (c *Client) Ping() {
    http.Get(c.base) // => http://a
}
type Config struct{ URL string }
func load(config Config) { http.Get(config.URL) }
func main() {
    c := New("http://a")
    c.Get("/x") // => http://a/x
    get := c.Get
    get("/y") // => http://a/y
    load(Config{URL: "b"}) // => b
}
== interfaces
type Fetcher interface{ Fetch(u string) }
type web struct{}
func (web) Fetch(u string) { http.Get(u) }
func use(f Fetcher) {
    f.Fetch("a") // => a
}
== closures
func client(base string) func(string) {
    return func(path string) { http.Get(base + path) }
}
func main() {
    shop := client("http://shop")
    shop("/a") // => http://shop/a
    func(u string) { http.Get(u) }("b") // => b
}
== functions-as-values
type Api struct{ get func(string) (*http.Response, error) }
func (a Api) ping() {
    a.get("a") // => a
}
func run(get func(string) (*http.Response, error), u string) { get(u) }
func main() {
    Api{get: http.Get}.ping()
    run(http.Get, "b") // => b
    run(http.Head, "c")
}
== escapes
func fetch(u string) { http.Get(u) }
func main() {
    fetch("a") // => a
    context.AfterFunc(nil, fetch) // => {?}
    _ = http.Server{ConnState: fetch} // => {?}
}
== recursion
func retry(u string, n int) {
    http.Get(u)
    retry(u, n-1)
}
func main() {
    retry("a", 3) // => a
}
== clients net/http.Client.Get
type Api struct{ client *http.Client }
type Embeds struct{ *http.Client }
type Getter interface{ Get(string) (*http.Response, error) }
var shared = &http.Client{}
func (a *Api) ping() {
    a.client.Get("a") // => a
}
func (e Embeds) ping() {
    e.Get("b") // => b
}
func through(g Getter) {
    g.Get("c") // => c
}
func main() {
    shared.Get("d") // => d
    http.DefaultClient.Get("e") // => e
    var own http.Client
    own.Get("f") // => f
    new(http.Client).Get("g") // => g
    through(shared)
    http.Get("h")
    http.Header{}.Get("i")
}
-- a.go --
package main
func (a *Api) pong() {
    a.client.Get("j") // => j
}
== context-is-not-followed net/http.NewRequestWithContext 2
func send(ctx context.Context, method, u string) { http.NewRequestWithContext(ctx, method, u, nil) }
func get(ctx context.Context, u string) { send(ctx, "GET", u) }
func cart(ctx context.Context) {
    get(ctx, "a") // => a
}
func main() { cart(context.TODO()) }
== options-and-assignments
type Client struct{ base string }
func With(base string) func(*Client) { return func(c *Client) { c.base = base } }
func (c *Client) Ping() {
    http.Get(c.base) // => http://a | http://default
}
func New(options ...func(*Client)) *Client {
    c := &Client{base: "http://default"}
    for _, option := range options { option(c) }
    return c
}
func main() { New(With("http://a")) }
== embedded-and-generic
type base struct{}
func (base) fetch(u string) { http.Get(u) }
type Shop struct{ base }
func getJSON[T any](u string) (T, error) { http.Get(u); var t T; return t, nil }
func main() {
    Shop{}.fetch("a") // => a
    getJSON[int]("b") // => b
}
== results-and-branches
func address(secure bool) (string, error) {
    if secure { return "https://a", nil }
    return "http://a", nil
}
var fallback = "http://b"
func main() {
    u, _ := address(len(os.Args) > 1)
    http.Get(u) // => http://a | https://a
    v := os.Getenv("URL")
    if v == "" { v = fallback }
    http.Get(v) // => http://b | {?}
}
== map-of-functions
var verbs = map[string]func(string) (*http.Response, error){"get": http.Get, "head": http.Head}
func send(verb, u string) { verbs[verb](u) }
func main() {
    send("get", "a") // => a
    send("head", "b")
}
== package-variables-and-init
var base string
var client = Api{Base: "http://b"}
type Api struct{ Base string }
func (a Api) address(path string) string { return a.Base + path }
func (a Api) Fetch(path string) { http.Get(a.address(path)) }
func init() { base = "http://a" }
func main() {
    http.Get(base) // => http://a
    client.Fetch("/c") // => http://b/c
    for _, u := range []string{"d", "e"} {
        go func(u string) { http.Get(u) }(u) // => d | e
    }
}
== request-in-a-handler net/http.NewRequestWithContext 2
func proxy(r *http.Request) {
    http.NewRequestWithContext(r.Context(), http.MethodGet, "a", nil) // => a
}
func serve(r *http.Request) { proxy(r) }
== built-in panic
func die(why string) { panic("fatal: " + why) }
func main() {
    die("a") // => fatal: a
}
== function-of-the-tree example.com/shop/flags.Enabled name
-- a.go --
package main
import "example.com/shop/flags"
func a() {
    flags.Enabled("a") // => a
}
-- flags/flags.go --
package flags
func Enabled(name string) bool { return false }
func b() {
    Enabled("b") // => b
}
== method-of-the-tree example.com/shop/flags.Set.Get
-- a.go --
package main
import "example.com/shop/flags"
func a(set *flags.Set) {
    set.Get("a") // => a
}
-- flags/flags.go --
package flags
type Set struct{}
func (s *Set) Get(name string) bool { return false }
== major-version github.com/go-resty/resty/v2.Get
-- a.go --
package main
import "github.com/go-resty/resty/v2"
func a() {
    resty.Get("a") // => a
}
== dotted-package gopkg.in/yaml.v3.Unmarshal
-- a.go --
package main
import "gopkg.in/yaml.v3"
func a() {
    yaml.Unmarshal(nil, nil) // =>
}
"""


def check_case(words: list[str], files: dict[str, str], default: str) -> None:
    name, which = [*words, *(default, "0")[len(words) :]]
    check(files, name, int(which) if which.isdigit() else which)


@pytest.mark.parametrize(("words", "text"), cases(PYTHON))
def test_python(words, text):
    check_case(words, tree(text, "app.py"), "requests.get")


@pytest.mark.parametrize(("words", "text"), cases(GO))
def test_go(words, text):
    check_case(words, tree(text, "main.go"), "net/http.Get")


TWO_PLACES = """
    def send(verb, url): requests.request(verb, url)
    def get(url):
        send("GET", url){}
    get("a"){}
"""


def test_the_site_follows_the_argument_that_is_named_and_other_arguments_are_still_known():
    check(tree(TWO_PLACES.format("  # => GET", ""), "app.py"), "requests.request", 0, argument="method")
    check(tree(TWO_PLACES.format("  # => a", ""), "app.py"), "requests.request", 1, argument=0)
    check(tree(TWO_PLACES.format("", "  # => GET"), "app.py"), "requests.request", 0)


def test_a_position_and_a_name_together_need_no_signature():
    (first, second) = calls_to(program_of({"a.py": 'import lib\nlib.send("a")\nlib.send(to="b")\n'}), "lib.send")

    assert (first.texts(0, "to"), second.texts(0, "to")) == (("a",), ("b",))
    assert (first.texts("to"), second.texts("to")) == (("{?}",), ("b",))


def test_other_roles_are_searched_on_request():
    files = tree(
        "def fetch(url): requests.get(url)\n-- test_app.py --\nfrom app import *\nfetch('a')  # => a\n", "app.py"
    )
    check(files, "requests.get", roles=Role)


def test_evidence_leads_from_the_constant_down_to_the_call():
    text = "from urls import BASE\ndef fetch(url):\n    requests.get(url)\ndef main():\n    fetch(BASE + '/a')\n"
    (call,) = calls_to(program_of(tree(f"{text}-- urls.py --\nBASE = 'http://b'\n", "app.py")), "requests.get")

    assert (call.function, call.site[:2], call.direct_site[:2]) == ("main", ("app.py", 6), ("app.py", 4))
    assert [(*step.site[:2], step.note) for step in call.evidence(0)] == [
        ("urls.py", 1, "BASE is 'http://b'"),
        ("app.py", 6, "the text '/a'"),
        ("app.py", 6, "passed to fetch"),
        ("app.py", 4, "requests.get is called"),
    ]


def layers(depth: int, body: str) -> str:
    lines = [f"def f{number + 1}(url): {body.format(f'f{number}')}" for number in range(depth)]
    return "\n".join(["def f0(url): requests.get(url)", *lines, f"f{depth}('a')"])


def test_wrappers_are_followed_to_any_depth_and_diamonds_do_not_multiply():
    check(
        tree(layers(300, "{0}(url); {0}(url.strip().lower() if 0 else url)") + "  # => a\n", "app.py"), "requests.get"
    )


def test_past_the_bound_on_chains_the_rest_is_a_hole(monkeypatch):
    monkeypatch.setattr(limits, "QUERY_CHAINS", 20)
    calls = calls_to(program_of(tree(layers(30, "{0}('x' + url); {0}('y' + url)"), "app.py")), "requests.get")

    assert calls
    assert all(text.endswith("{?}") for call in calls for text in call.texts(0))
    assert "hit a bound" in " ".join(step.note for step in calls[0].evidence(0))


def test_too_many_values_are_a_hole():
    loops = "".join(f"{' ' * n}for c{n} in 'abcdefghij':\n" for n in range(5))
    (call,) = calls_to(
        program_of(tree(f"{loops}     requests.get(c0 + c1 + c2 + c3 + c4)\n", "app.py")), "requests.get"
    )

    assert any("{?}" in text for text in call.texts(0))


BUILDER = """
class Url:
    def __init__(self, base): self.held = {start}
    def path(self, part):
        {grow}
        return self
    def build(self): return {build}
requests.get(Url("http://shop").path("a").path("b").build())
"""
GO_BUILDER = """
type URL struct{ parts []string }
func (u *URL) Path(part string) *URL { u.parts = append(u.parts, part); return u }
func (u *URL) Build() string { return strings.Join(u.parts, "/") }
func main() { http.Get((&URL{parts: []string{"http://shop"}}).Path("a").Path("b").Build()) }
"""


@pytest.mark.parametrize(
    ("text", "path"),
    [
        (BUILDER.format(start="[base]", grow="self.held.append(part)", build="'/'.join(self.held)"), "app.py"),
        (BUILDER.format(start="[base]", grow="self.held = [*self.held, part]", build="'/'.join(self.held)"), "app.py"),
        (BUILDER.format(start="{base: 0}", grow="self.held[part] = 0", build="'/'.join(self.held)"), "app.py"),
        (BUILDER.format(start="base", grow="self.held += '/' + part", build="self.held"), "app.py"),
        (GO_BUILDER, "main.go"),
    ],
    ids=["append", "spread", "dict", "string", "go"],
)
def test_a_field_that_grows_from_itself_gives_a_few_texts_of_which_one_fits(text, path):
    (call,) = calls_to(program_of(tree(text, path)), "requests.get" if path == "app.py" else "net/http.Get")
    patterns = [re.escape(each).replace(re.escape("{?}"), ".*") for each in call.texts(0)]

    assert len(patterns) < 30
    assert any(re.fullmatch(pattern, "http://shop/a/b") for pattern in patterns)


def test_only_files_that_spell_a_relevant_name_are_parsed(monkeypatch):
    others = {f"other{number}.py": "def f(table): return table.get('a')\n" for number in range(5)}
    program = program_of({**others, **tree("requests.get('a')\n", "app.py")})
    monkeypatch.setattr(program, "afresh", lambda: program)

    assert len(calls_to(program, "requests.get")) == 1
    assert [file.path for file in program.loaded] == ["app.py"]


@pytest.mark.parametrize("name", ["", "requests.", "requests get", "shop:fetch", "requests.get()"])
def test_a_malformed_name_is_refused(name):
    with pytest.raises(ValueError, match="a full name"):
        calls_to(program_of({}), name)
