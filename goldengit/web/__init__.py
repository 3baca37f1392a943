"""The web app. Like the command line, it only calls the API and renders what that returns."""
