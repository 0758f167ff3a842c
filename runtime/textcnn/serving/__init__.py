"""`textcnn serve`: the protocol, the web application, and the server."""
