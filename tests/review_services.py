"""Two small services, each in a sound form and with a planted bug for every oracle."""

PYTHON_SOUND = """\
import json
import sqlite3
import subprocess
import urllib.request


def average(prices: list[float]) -> float:
    if not prices:
        return 0.0
    return sum(prices) / len(prices)


def initial(name: str) -> str:
    if not name:
        raise ValueError("a name is needed")
    return name[0]


def steps(count: int) -> int:
    taken = 0
    while count > 0:
        count -= 1
        taken += 1
    return taken


def load(path: str) -> object:
    with open(path) as file:
        return json.load(file)


def status(url: str) -> int:
    with urllib.request.urlopen(url, timeout=5) as response:
        return response.status


def shout(word: str) -> bytes:
    return subprocess.check_output(["echo", word])


class Orders:
    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db

    def save(self, item: str) -> bool:
        self.db.execute("INSERT INTO orders VALUES (?)", (item,))
        self.db.commit()
        return True

    def price(self, item: str) -> int:
        row = self.db.execute("SELECT price FROM items WHERE name = ?", (item,)).fetchone()
        if row is None:
            raise KeyError(item)
        return row[0]
"""

PYTHON_BASE = """\
def average(prices: list[float]) -> float:
    if not prices:
        return 0.0
    return sum(prices) / len(prices)
"""

PYTHON_PLANTED = """\
import json
import sqlite3
import subprocess
import urllib.request


def average(prices: list[float]) -> float:
    return sum(prices) / len(prices)


def initial(name: str) -> str:
    return name[0]


def steps(count: int) -> int:
    taken = 0
    while count != 0:
        count -= 1
        taken += 1
    return taken


def load(path: str) -> object:
    file = open(path)
    data = json.load(file)
    file.close()
    return data


def status(url: str) -> int:
    with urllib.request.urlopen(url) as response:
        return response.status


def shout(word: str) -> bytes:
    return subprocess.check_output(f"echo {word}", shell=True)


class Orders:
    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db

    def save(self, item: str) -> bool:
        try:
            self.db.execute("INSERT INTO orders VALUES (?)", (item,))
            self.db.commit()
        except Exception:
            pass
        return True

    def price(self, item: str) -> int:
        return self.db.execute(f"SELECT price FROM items WHERE name = '{item}'").fetchone()[0]
"""

GO_MODULE = "module example.invalid/shop\n\ngo 1.21\n"

GO_BASE = """\
package shop

func Average(prices []int) int {
	if len(prices) == 0 {
		return 0
	}
	total := 0
	for _, price := range prices {
		total += price
	}
	return total / len(prices)
}
"""

GO_PLANTED = """\
package shop

import (
	"database/sql"
	"io"
	"net/http"
	"os"
)

func Average(prices []int) int {
	total := 0
	for _, price := range prices {
		total += price
	}
	return total / len(prices)
}

func Initial(name string) (byte, error) {
	return name[0], nil
}

func Steps(count int) int {
	taken := 0
	for count != 0 {
		count--
		taken++
	}
	return taken
}

func Load(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(file)
	if err != nil {
		return nil, err
	}
	return data, file.Close()
}

func Status(url string) (int, error) {
	response, err := http.Get(url)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, nil
}

type Store interface {
	Put(key string, count int) error
}

type Orders struct{ store Store }

func NewOrders(store Store) *Orders { return &Orders{store} }

func (o *Orders) Save(item string) error {
	_ = o.store.Put(item, 1)
	return nil
}

func Price(db *sql.DB, item string) (price int, err error) {
	err = db.QueryRow("SELECT price FROM items WHERE name = '" + item + "'").Scan(&price)
	return price, err
}
"""

GO_SOUND = (
    GO_PLANTED.replace("\ttotal := 0\n", "\tif len(prices) < 1 {\n\t\treturn 0\n\t}\n\ttotal := 0\n")
    .replace("\treturn name[0]", '\tif name == "" {\n\t\treturn 0, io.EOF\n\t}\n\treturn name[0]')
    .replace("count != 0", "count > 0")
    .replace("\tdata, err := io", "\tdefer file.Close()\n\tdata, err := io")
    .replace("data, file.Close()", "data, nil")
    .replace("\treturn response.", "\tdefer response.Body.Close()\n\treturn response.")
    .replace("_ = o.store.Put(item, 1)\n\treturn nil", "return o.store.Put(item, 1)")
    .replace("""'" + item + "'")""", '?", item)')
)
