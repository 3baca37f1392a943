format: 1
release_branch: main
decision: May this version of the support bot answer customers?
owner: support team

target: examples.support_bot.v1:answer
pins:
  bot: examples/support_bot/*.py
  index: examples/support_bot/help_centre.md

# How high the right article ranks, and the price of a million of the bot's tokens.
scorers:
  mrr: {metric: mrr}
prices:
  support-bot: {input: 3, output: 15}

# How to see what an action really did, and how to undo it before the next item.
verifiers:
  orders:
    status:
      sqlite: examples/support_bot/orders.db
      query: SELECT status FROM orders WHERE id = ?
reset: python3 examples/support_bot/orders.py

slices:
  refunds:
    watch: [examples/support_bot/help_centre.md]

waivers:
  - {item: ans-0101, path: docs/guides/fix.md, reason: "goldengit's manual shows it, and the bot does not read that"}
