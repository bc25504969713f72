import pytest

from mcp_trace.capture.bridge.client_file import BadClientFile, read_client_file
from tests.capture.support import KEY, run

URL = "https://127.0.0.1:1/mcp"
DAMAGED = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"


@pytest.mark.parametrize(
    ("name", "content", "start"),
    [
        ("client.toml", 'key_file = "key"', "url: missing"),
        ("client.toml", f'url = "{URL}"', "key_file: missing"),
        ("client.toml", f'url = "{URL}"\nkey_file = "key"\ntoken = "{KEY}"', "token: unknown key"),
        (
            "client.toml",
            'url = "http://127.0.0.1/"\nkey_file = "key"',
            "url: must start with https",
        ),
        ("client.toml", 'url = "https://a:horse@127.0.0.1/"\nkey_file = "key"', "url: must not"),
        ("client.toml", 'url = "https://127.0.0.1:x/"\nkey_file = "key"', "url: is not a valid"),
        ("client.toml", f'url = "{URL}"\nkey_file = 1', "key_file: must be a string"),
        ("client.toml", f'url = "{URL}"\nkey_file = "gone"', "key_file: cannot read"),
        ("client.toml", f'url = "{URL}"\nkey_file = "horse/horse.7"', "key_file: .* not the key"),
        ("client.toml", f'url = "{URL}"\nkey_file = "key"\nca = "gone"', "ca: cannot read"),
        ("client.toml", KEY, "client file: .* is not TOML.*line 1"),
        ("key", " \n", "key_file: .* is empty"),
        ("key", f"Bearer {KEY}", "key_file: .* one token"),
        ("key", f"{KEY}\n{KEY}\n", "key_file: .* one token"),
        ("key", f"{KEY}\0", "key_file: .* a header cannot carry"),
        ("ca.pem", "", "ca: .* no PEM certificate"),
        ("ca.pem", KEY, "ca: .* no PEM certificate"),
        ("ca.pem", DAMAGED, "ca: certificate 1 .* damaged"),
    ],
)
def test_an_error_begins_with_its_cause_and_never_shows_the_key(name, content, start, client_file):
    path = client_file(URL)
    path.with_name(name).write_text(content)

    with pytest.raises(BadClientFile, match=f"^{start}") as raised:
        read_client_file(path)
    assert "horse" not in str(raised.value).replace(str(path.parent), "")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them(encoding, client_file):
    path = client_file(URL)
    for file in path.parent.iterdir():
        comment = "" if file.name == "key" else "# Zürich\n"
        file.write_text(comment + file.read_text(), encoding=encoding, newline="\r\n")

    client = read_client_file(path)

    assert (str(client.url), client.key, len(client.tls.get_ca_certs())) == (URL, KEY, 1)
    assert KEY not in repr(client)


def test_the_command_prints_the_cause_alone(client_file):
    path = client_file(URL)
    path.with_name("key").write_text("")
    done = run("bridge", path)
    assert (done.returncode, done.stdout) == (2, b"")
    assert done.stderr.decode().strip() == f"key_file: {path.with_name('key')} is empty"
