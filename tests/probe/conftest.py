from tests.servers.launch import server_url  # noqa: F401
