"""--hosts through Windows' sockets, pipes and jobs."""

import json
import socket
import subprocess

from wine import wait_until

# `wine` puts their folder on the path.
from exporter import Exporter  # isort: skip
from machines import PATIENT, cause, processes_with  # isort: skip
from recordings import sample  # isort: skip

# It answers once, with its last two arguments as the host's name, and then stays.
SSH = """
#include <stdio.h>
#include <windows.h>
int main(int count, char** words) {
  if (lstrcmpA(words[1], "-G") == 0) return 0;
  printf(READING "\\n", words[count - 2], words[count - 1]);
  fflush(stdout);
  Sleep(INFINITE);
}
""".replace("READING", json.dumps(json.dumps(sample(0) | {"host": "%s %s"})))


def test_a_server_and_a_closed_port(gpuscope):
    exporter = Exporter(gpuscope)
    try:
        with socket.socket() as closed:
            closed.bind(("127.0.0.1", 0))
            hosts = f"http://localhost:{exporter.port},http://127.0.0.1:{closed.getsockname()[1]}"
            served, refused = gpuscope.json("--hosts", hosts, *PATIENT)["hosts"]
    finally:
        exporter.stop()
    assert "H100" in served["gpus"][0]["name"]
    assert cause(refused)[0] == "no_connection"


def test_ssh_comes_from_the_path_gets_its_words_and_ends_with_us(gpuscope):
    compiler = ["x86_64-w64-mingw32-gcc", "-x", "c", "-o", gpuscope.folder / "ssh.exe", "-"]
    subprocess.run(compiler, input=SSH, text=True, check=True)
    alias = gpuscope.folder.parent.name
    (host,) = gpuscope.json("--hosts", alias, *PATIENT, status=3)["hosts"]
    assert cause(host)[0] == "no_ssh"
    gpuscope.env["WINEPATH"] = f"Z:{gpuscope.folder}"
    (host,) = gpuscope.json("--hosts", alias, *PATIENT)["hosts"]
    assert host["host"].startswith(f"{alias} exec sh -s -- 1.000 '' processes,")
    wait_until(lambda: not processes_with("cmdline", f"--\0{alias}\0"), "ssh to end")
