"""One module for each screen. Each has `routes`, and is listed in `app.SCREENS`."""
