"""The candidate: shorter answers, and a tidier database call. Both changes break things."""

from . import orders, v1


class Bot(v1.Bot):
    def phrase(self, article):
        return article.partition(". ")[0].removesuffix(".") + "."

    def cancel(self, number):
        # Never committed: the bot says "cancelled", and the order stays open.
        with orders.connect() as database:
            database.execute("UPDATE orders SET status = 'cancelled' WHERE id = ?", [number])


answer = Bot().answer
