"""The offline pages, and the components that they share with the web app.

A component is a macro in `templates/` that takes plain values. `render.environment` loads them.
"""
