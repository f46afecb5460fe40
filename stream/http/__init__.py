"""The HTTP side: the server, its guard, the routes and what goes over the wire."""
