"""What the web server does besides drawing pages. `asgi` puts it together."""
