# All that it takes to test app.py. Set HELP_DESK to the address that the app prints.
format: 1
target:
  url: ${HELP_DESK}/chat
  body: {message: "{input}", session: "{state}"}
  output: answer.text
  sources: docs.*.slug
  state: session
