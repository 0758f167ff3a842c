"""Files behind URLs. Nothing here opens a connection, or imports a client, until one is used."""
