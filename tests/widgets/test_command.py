import http.client
import json
import os
import subprocess
import sys

from tests.browser.driver import started


def test_lab_serves_the_workspace_on_its_start_notebook(workspace, tmp_path):
    folders = {f"JUPYTER_{n.upper()}_DIR": str(tmp_path / n) for n in ("config", "data", "runtime")}
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"]
    command = [sys.executable, "-m", "scoutbench", "-C", workspace.root, "lab", *options]
    with (tmp_path / "server.log").open("w") as log:
        server = subprocess.Popen(command, env=os.environ | folders, stderr=log)
    try:
        found = started(server, tmp_path)

        def get(path):
            connection = http.client.HTTPConnection("127.0.0.1", found["port"])
            connection.request("GET", path, headers={"Authorization": f"token {found['token']}"})
            return connection.getresponse()

        assert get("/").headers["Location"].startswith("/lab/tree/notebooks/start.ipynb")
        assert json.load(get("/api/contents/notebooks/start.ipynb"))["type"] == "notebook"
    finally:
        server.terminate()
        server.wait()


def test_lab_names_the_notebooks_that_there_are(cli):
    assert "inbox" in cli("lab", "--open", "inbx", code=1).err
