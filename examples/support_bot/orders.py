"""The order table. Running this file resets it."""

import sqlite3
from contextlib import closing
from pathlib import Path

DATABASE = Path(__file__).with_name("orders.db")
ORDERS = [(5521, "open"), (5522, "shipped"), (5523, "open"), (5524, "open"), (5525, "delivered")]


def connect():
    if not DATABASE.exists():
        reset()
    return closing(sqlite3.connect(DATABASE))


def reset():
    with closing(sqlite3.connect(DATABASE)) as database, database:
        database.execute("CREATE TABLE IF NOT EXISTS orders (id INTEGER PRIMARY KEY, status TEXT)")
        database.executemany("INSERT OR REPLACE INTO orders VALUES (?, ?)", ORDERS)


def status_of(number):
    with connect() as database:
        row = database.execute("SELECT status FROM orders WHERE id = ?", [number]).fetchone()
    return row and row[0]


if __name__ == "__main__":
    reset()
